# SPDX-License-Identifier: MIT
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: m50-device-plugin
  namespace: kube-system
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: m50-device-plugin}
  template:
    metadata:
      labels: {app.kubernetes.io/name: m50-device-plugin}
    spec:
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      tolerations:
        - {key: m50.local/accel, operator: Exists, effect: NoSchedule}
      containers:
        - name: plugin
          # Name the image that you built from the Containerfile.
          image: localhost/m50-device-plugin:0.1.0
          imagePullPolicy: IfNotPresent
          args: ["--shares", "1"]
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: sockets, mountPath: /var/lib/kubelet/device-plugins}
      volumes:
        - name: sockets
          hostPath: {path: /var/lib/kubelet/device-plugins, type: Directory}

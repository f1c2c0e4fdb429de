# SPDX-License-Identifier: MIT
#
# Prometheus rules for the metrics of m50-smi. One hang that was cured needs nobody.
groups:
  - name: m50
    rules:
      - alert: M50ChipDown
        expr: m50_state{state=~"failed|lost"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Chip {{ $labels.bdf }} is {{ $labels.state }}. Run m50-smi bundle, then m50-smi -r {{ $labels.bdf }}."
      - alert: M50ChipMissing
        expr: m50_devices < max_over_time(m50_devices[1d])
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The driver has fewer chips than it had. See lspci and the kernel's log."
      - alert: M50MetricsStale
        expr: time() - m50_collected_timestamp_seconds > 120
        labels: {severity: warning}
        annotations:
          summary: "The chips' metrics are old. See systemctl status m50-metrics.timer."
      - alert: M50HangsRepeat
        expr: increase(m50_hangs_total[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "Jobs keep hanging on chip {{ $labels.bdf }}. m50-smi names the pod, model and operator of the last."
      - alert: M50MemoryLost
        expr: delta(m50_memory_generation[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Chip {{ $labels.bdf }} has lost its memory. The kernel's log says why."
      - alert: M50JobStalled
        expr: m50_core_stall_seconds > 30
        labels: {severity: warning}
        annotations:
          summary: "A job stands still on chip {{ $labels.bdf }}. m50-smi names its pod, model and operator."
      - alert: M50Penalty
        expr: m50_process_penalty_seconds > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Process {{ $labels.pid }} gives way on chip {{ $labels.bdf }}, because its user keeps hanging."
      - alert: M50ChipLinkDown
        expr: m50_chip_link_up == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.side }} link of chip {{ $labels.bdf }} does not work. Run m50-smi check."
      - alert: M50PcieNarrower
        expr: m50_pcie_lanes < max_over_time(m50_pcie_lanes[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Chip {{ $labels.bdf }} has lost PCIe lanes. Run m50-smi check."
      - alert: M50PcieSlower
        expr: m50_pcie_transfers_per_second < max_over_time(m50_pcie_transfers_per_second[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The PCIe link of chip {{ $labels.bdf }} has slowed down. Run m50-smi check."
      - alert: M50PcieErrors
        expr: >-
          increase(m50_pcie_errors_total{kind!="correctable"}[15m]) > 0
          or increase(m50_pcie_errors_total{kind="correctable"}[15m]) > 10
        labels: {severity: warning}
        annotations:
          summary: "Chip {{ $labels.bdf }} has {{ $labels.kind }} PCIe errors. Run m50-smi check."
      - alert: M50Hot
        expr: m50_temperature_celsius >= 95
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Chip {{ $labels.bdf }} is hot. See to its cooling."
      - alert: M50LeftDrained
        expr: m50_drained == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "Chip {{ $labels.bdf }} still refuses new clients. Run m50-smi undrain {{ $labels.bdf }}."

// SPDX-License-Identifier: GPL-2.0-only
/* DRM_IOCTL_M50_EVENTS: starts a file's recording, and copies it out. */

#include <linux/uaccess.h>

#include "args.h"
#include "events.h"
#include "file.h"
#include "monitor/events.h"

int m50_ioctl_events(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct m50_file *priv = file->driver_priv;
	struct drm_m50_events *args = data;
	void __user *to = u64_to_user_ptr(args->events.ptr);
	struct drm_m50_event event;
	u32 most;
	int ret;

	ret = m50_args_array(drm, &args->events, sizeof(event)) ?:
	      m50_args_flags(drm, args->flags, M50_EVENTS_KERNELS, 0);
	if (ret)
		return ret;

	guard(mutex)(&priv->recorder_lock);
	if (!priv->recorder)
		priv->recorder = m50_recorder_start(to_m50_device(drm),
						    args->flags & M50_EVENTS_KERNELS);
	if (!priv->recorder)
		return -ENOMEM;

	most = min(m50_recorder_ready(priv->recorder, &args->lost), args->events.count);
	for (args->count = 0; args->count < most; args->count++, to += args->events.stride) {
		/* An event that the caller cannot take stays for its next call. */
		m50_recorder_peek(priv->recorder, &event);
		if (copy_to_user(to, &event, sizeof(event)) ||
		    clear_user(to + sizeof(event), args->events.stride - sizeof(event)))
			break;
		m50_recorder_skip(priv->recorder);
	}
	return most && !args->count ? m50_refuse(drm, -EFAULT, "no event can be written") : 0;
}

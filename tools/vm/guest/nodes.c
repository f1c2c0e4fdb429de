// SPDX-License-Identifier: MIT
/* The guest's stand-in for udev: opens each chip's node to the group render. */
#include <err.h>
#include <fnmatch.h>
#include <glob.h>
#include <grp.h>
#include <linux/netlink.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static void open_nodes(gid_t group)
{
	glob_t nodes;

	if (glob("/dev/{accel/accel,dri/renderD,xh2a_}*", GLOB_BRACE, NULL,
		 &nodes))
		return;
	for (size_t i = 0; i < nodes.gl_pathc; i++) {
		if (!chown(nodes.gl_pathv[i], 0, group))
			chmod(nodes.gl_pathv[i], 0660);
	}
	globfree(&nodes);
}

/* Returns once today's nodes are done. A child sees to later ones. */
int main(void)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK,
					    .nl_groups = 1 };
	int events = socket(AF_NETLINK, SOCK_DGRAM, NETLINK_KOBJECT_UEVENT);
	const struct group *render = getgrnam("render");

	if (!render ||
	    bind(events, (const struct sockaddr *)&kernel, sizeof(kernel)))
		err(EXIT_FAILURE, "cannot watch for nodes");
	open_nodes(render->gr_gid);
	if (fork())
		return EXIT_SUCCESS;

	for (;;) {
		char event[256] = "";

		/* The only error is that events were lost. */
		if (recv(events, event, sizeof(event) - 1, 0) < 0 ||
		    !fnmatch("add@*/accel/*", event, 0) ||
		    !fnmatch("add@*/drm/*", event, 0) ||
		    !fnmatch("add@*/xh2a_*", event, 0))
			open_nodes(render->gr_gid);
	}
}

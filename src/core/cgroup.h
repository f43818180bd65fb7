/* The limit on memory that a container or a batch job sets through Linux's control groups. */
#ifndef SBIP_CORE_CGROUP_H
#define SBIP_CORE_CGROUP_H

/* In bytes, or infinity. `membership` is a file like /proc/self/cgroup, and `mount` a folder like
 * /sys/fs/cgroup. */
double sbip_cgroup_limit(const char *membership, const char *mount);

#endif

#include "core/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A file that is absent, or says "max", sets no limit. */
static double limit_in(const char *path) {
    char text[32], *end = text;
    FILE *file = fopen(path, "re");
    const double bytes = file && fgets(text, sizeof text, file) ? (double)strtoull(text, &end, 10) : 0;
    if (file) fclose(file);
    return end > text ? bytes : INFINITY;
}

/* The limits of a group's ancestors bind it too. A container sees only the last few of their folders. */
static double least_limit(const char *mount, const char *controller, char *group, const char *name) {
    double least = INFINITY;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        char path[PATH_MAX];
        *end = '\0';
        if (snprintf(path, sizeof path, "%s/%s%s/%s", mount, controller, group, name) < PATH_MAX)
            least = fmin(least, limit_in(path));
    }
    return least;
}

/* A line is NUMBER:CONTROLLER:GROUP, and under version 2 it names no controller. */
double sbip_cgroup_limit(const char *membership, const char *mount) {
    double least = INFINITY;
    char line[PATH_MAX];
    FILE *file = fopen(membership, "re");
    while (file && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controller = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (!group || (*controller && strcmp(controller, "memory") != 0)) continue;
        least = fmin(least, least_limit(mount, controller, group,
                                        *controller ? "memory.limit_in_bytes" : "memory.max"));
    }
    if (file) fclose(file);
    return least;
}

#include "core/allowance.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/cgroup.h"

enum {
    LEAST_COUNTED = 1 << 10, /* smaller claims would only make threads contend for the counters */
    BETWEEN_AUDITS = 1 << 22,
    SPARE = 1 << 24 /* for what is claimed between audits, and for libraries that abort without memory */
};

/* ---- The limits ---- */

typedef struct {
    double bytes;
    const char *setter;
} limit;

static double machine, cgroup;

static void read_fixed_limits(void) {
    machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    cgroup = sbip_cgroup_limit("/proc/self/cgroup", "/sys/fs/cgroup");
}

static double ulimit_on(unsigned resource) {
    struct rlimit set;
    return getrlimit(resource, &set) == 0 && set.rlim_cur != RLIM_INFINITY ? (double)set.rlim_cur : INFINITY;
}

static limit least_limit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_fixed_limits);
    const limit all[] = {{machine, "the machine has"},
                         {cgroup, "the job or container (cgroup) allows"},
                         {ulimit_on(RLIMIT_RSS), "ulimit -m allows"},
                         {ulimit_on(RLIMIT_AS), "ulimit -v allows"},
                         {ulimit_on(RLIMIT_DATA), "ulimit -d allows"}};
    limit least = all[0];
    for (size_t i = 1; i < SBIP_COUNT(all); i++)
        if (all[i].bytes < least.bytes) least = all[i];
    return least;
}

double sbip_memory_size(void) { return least_limit().bytes; }

double sbip_address_limit(void) { return fmin(ulimit_on(RLIMIT_AS), ulimit_on(RLIMIT_DATA)); }

/* ---- What is in use ---- */

/* The columns of /proc/self/statm. */
enum { MAPPED, RESIDENT, SHARED, CODE, UNUSED, WRITABLE, COLUMNS };

typedef struct {
    double bytes[COLUMNS];
} usage;

static usage read_usage(void) {
    char text[256] = "", *next = text;
    const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    const bool is_known = file >= 0 && read(file, text, sizeof text - 1) > 0;
    if (file >= 0) close(file);
    usage used = {{0}};
    for (size_t i = 0; is_known && i < COLUMNS; i++)
        used.bytes[i] = (double)strtoull(next, &next, 10) * (double)sysconf(_SC_PAGESIZE);
    return used;
}

static double room_beside(const usage *used) {
    return fmin(ulimit_on(RLIMIT_AS) - used->bytes[MAPPED], ulimit_on(RLIMIT_DATA) - used->bytes[WRITABLE]) -
           SPARE;
}

double sbip_address_room(void) {
    const usage used = read_usage();
    return room_beside(&used);
}

/* ---- Claims ---- */

static atomic_long held;
static atomic_size_t ever_claimed, lacking;
static const char *_Atomic lacking_for;

/* What is held may not be resident yet, and what other libraries take is resident but not held. */
static bool fits(long bytes, long held_before) {
    const usage used = read_usage();
    const double taken = fmax((double)held_before, used.bytes[RESIDENT] - used.bytes[SHARED]);
    return (double)bytes <= fmin(sbip_memory_size() - SPARE - taken, room_beside(&used));
}

static long counted(size_t bytes) { return bytes < LEAST_COUNTED ? 0 : (long)bytes; }

void sbip_memory_note(size_t before, size_t after) {
    if (counted(after) != counted(before)) held += counted(after) - counted(before);
}

bool sbip_memory_claim(size_t before, size_t after) {
    if (lacking && after > before) return false;
    const long more = counted(after) - counted(before);
    if (more == 0) return true;
    const long held_before = atomic_fetch_add(&held, more);
    const bool is_due =
        more > 0 &&
        atomic_fetch_add(&ever_claimed, (size_t)more) % BETWEEN_AUDITS + (size_t)more >= BETWEEN_AUDITS;
    if (!is_due || fits(more, held_before)) return true;
    held -= more;
    return false;
}

void sbip_memory_lack(const char *purpose, size_t bytes) {
    lacking_for = purpose;
    lacking = bytes;
}

/* ---- Messages ---- */

sbip_amount sbip_show_bytes(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < SBIP_COUNT(units); unit++) bytes /= 1024;
    sbip_amount amount;
    sbip_print_to(amount.text, sizeof amount.text, "%.3g %s", bytes, units[unit]);
    return amount;
}

sbip_amount sbip_show_memory_size(void) {
    const limit least = least_limit();
    sbip_amount amount;
    sbip_print_to(amount.text, sizeof amount.text, "%s %s", least.setter, sbip_show_bytes(least.bytes).text);
    return amount;
}

void sbip_memory_blame(const char *purpose, double bytes, sbip_error *err) {
    const size_t lack = lacking;
    sbip_fail(err, SBIP_FAILED, "no memory for %s: another %s were asked for, and %s in all",
              lack ? lacking_for : purpose, sbip_show_bytes(lack ? (double)lack : bytes).text,
              sbip_show_memory_size().text);
}

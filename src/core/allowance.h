/* The memory that this process may use. Linux grants more than there is and kills the process later, so large
 * allocations are claimed here first. Any thread may call these. */
#ifndef SBIP_CORE_ALLOWANCE_H
#define SBIP_CORE_ALLOWANCE_H

#include "core/status.h"

/* In bytes: the least of the machine's memory, the control group's limit, and ulimit -m, -v and -d. */
double sbip_memory_size(void);

/* The lesser of ulimit -v and -d, past which mmap fails, and what is left of it. Infinity if neither is set.
 */
double sbip_address_limit(void);
double sbip_address_room(void);

/* Changes the size of one allocation, from or to 0 if it is new or freed. False if it cannot grow so much
 * beside all that is in use. */
bool sbip_memory_claim(size_t before, size_t after);
/* The same for a change that has been made already. */
void sbip_memory_note(size_t before, size_t after);

/* Says that a library which cannot fail lacks these bytes, so that every claim fails in its place. 0 ends
 * that. */
void sbip_memory_lack(const char *purpose, size_t bytes);

/* Writes "no memory for PURPOSE", with the bytes that were asked for and the limit. */
void sbip_memory_blame(const char *purpose, double bytes, sbip_error *err);

typedef struct {
    char text[96];
} sbip_amount;

/* Such as "1.5 GiB". */
sbip_amount sbip_show_bytes(double bytes);
/* Such as "the machine has 16 GiB". */
sbip_amount sbip_show_memory_size(void);

#endif

#include "evaluate/messages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Seconds. A nap is a share of the wait so far, within these limits. */
#define SHORTEST_NAP 1e-4
#define LONGEST_NAP 2e-2
#define NAP_SHARE 0.02

bool sbip_message_send(const sbip_post *post, size_t rank, sbip_message header, const void *body,
                       size_t size) {
    sbip_message *message = malloc(sizeof header + size);
    if (!message) return false;
    *message = header;
    if (size) memcpy(message->body, body, size);
    post->send(post->user, rank, message, sizeof header + size);
    return true;
}

void sbip_doze(pthread_cond_t *wake, pthread_mutex_t *lock, double *idle) {
    const double nap = fmin(SHORTEST_NAP + NAP_SHARE * *idle, LONGEST_NAP);
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += (long)(1e9 * nap);
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_timedwait(wake, lock, &until);
    *idle += nap;
}

/* What rank 0 and the other ranks say to each other, and how both wait for it without spinning. */
#ifndef SBIP_EVALUATE_MESSAGES_H
#define SBIP_EVALUATE_MESSAGES_H

#include <pthread.h>
#include <smolyak-bip/cluster.h>

#include "core/status.h"
#include "evaluate/store.h"

typedef enum {
    SBIP_HELLO,     /* to rank 0: `count` threads are ready */
    SBIP_BLUEPRINT, /* model number `model` has these sizes; its folder and its YAML follow, each with its NUL
                     */
    SBIP_WORK,      /* `count` points follow */
    SBIP_DONE,      /* to rank 0: the rows for `ticket` follow, or a message with its NUL */
    SBIP_DISMISSAL
} sbip_message_kind;

typedef struct {
    sbip_message_kind kind;
    sbip_status status;
    size_t model, observations, qois;
    bool is_stored; /* under this digest */
    sbip_digest digest;
    size_t ticket, count;
    double body[];
} sbip_message;

/* Sends `header` and `size` bytes of `body`. False if there is no memory for that. */
bool sbip_message_send(const sbip_post *post, size_t rank, sbip_message header, const void *body,
                       size_t size);

/* Waits on `wake`, the longer the longer nothing has happened. Set *idle to 0 when something does, and to
 * infinity if no message is due. */
void sbip_doze(pthread_cond_t *wake, pthread_mutex_t *lock, double *idle);

#endif

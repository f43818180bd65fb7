/* Spreads a model's solves over several processes. The caller supplies the messages between them, by MPI or
 * any other way. Every rank must see the problem's files under the same paths. */
#ifndef SMOLYAK_BIP_CLUSTER_H
#define SMOLYAK_BIP_CLUSTER_H

#include <smolyak-bip/settings.h>
#include <stdbool.h>

/* Neither function may wait. They are called on one thread at a time, but not always the same. Messages
 * between two ranks keep their order. */
typedef struct {
    size_t ranks;
    void *user;
    /* Takes over `bytes`, which are from malloc. */
    void (*send)(void *user, size_t rank, void *bytes, size_t size);
    /* Gives a message that has arrived, in memory from malloc; false if there is none. */
    bool (*receive)(void *user, size_t *rank, void **bytes, size_t *size);
} sbip_post;

typedef struct sbip_cluster sbip_cluster;

/* On rank 0. Freeing the cluster dismisses the other ranks; free its problems first. */
SBIP_API sbip_status sbip_cluster_new(const sbip_post *post, sbip_cluster **cluster, sbip_error *err);
SBIP_API void sbip_cluster_free(sbip_cluster *cluster);

/* Problems made from these settings share their solves among the ranks, unless the caller supplies the model.
 */
SBIP_API void sbip_settings_use_cluster(sbip_settings *settings, sbip_cluster *cluster);

/* On every other rank: solves on `threads` threads (0: one for each core) until it is dismissed. A model's
 * failures go to rank 0. After one of its own, the caller must end all ranks. */
SBIP_API sbip_status sbip_cluster_serve(const sbip_post *post, size_t threads, sbip_error *err);

#endif

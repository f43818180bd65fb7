/* Rank 0's side of a cluster. A batch is cut into pieces, which this rank's threads and the other ranks' take
 * as they become free. */
#ifndef SBIP_EVALUATE_CLUSTER_H
#define SBIP_EVALUATE_CLUSTER_H

#include <smolyak-bip/cluster.h>
#include <smolyak-bip/model.h>

#include "core/batch.h"
#include "evaluate/store.h"

/* Tells the cluster how another rank builds a model, and gives the number that it then goes by. `stored` is
 * NULL without a store. */
sbip_status sbip_cluster_enrol(sbip_cluster *cluster, const sbip_model *model, const sbip_digest *stored,
                               const char *folder, const char *yaml, size_t *number, sbip_error *err);

/* How a batch is solved here, and what is done with a piece that went elsewhere. Both get local->user. */
typedef struct {
    size_t model;
    const sbip_shared_function *local;
    sbip_status (*before)(void *user, size_t count, sbip_error *err);
    sbip_function *after; /* gets the rows in f, on another thread */
} sbip_contract;

/* Returns when no piece is under way any more, with the failure of the lowest one that failed. */
sbip_status sbip_cluster_share(sbip_cluster *cluster, const sbip_contract *contract, size_t count,
                               const double *y, double *f, sbip_error *err);

#endif

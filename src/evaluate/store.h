/* One model's solves in an SQLite file, which other models and other runs may share. Threads may share a
 * store. */
#ifndef SBIP_EVALUATE_STORE_H
#define SBIP_EVALUATE_STORE_H

#include "core/status.h"

/* Of a model's content. */
typedef struct {
    unsigned char bytes[16];
} sbip_digest;

/* What is kept for each point: the outputs; the observations and then their Jacobian; or the outputs and then
 * their rounding errors. */
typedef enum { SBIP_OUTPUTS, SBIP_TANGENT, SBIP_ROUNDING } sbip_record_kind;

typedef struct {
    sbip_record_kind kind;
    size_t count, dimension, width;
    const double *y; /* count x dimension */
    double *f;       /* count x width */
} sbip_records;

typedef struct sbip_store sbip_store;

/* Makes the file if there is none. Any other file is refused and left as it is. The description is for
 * people. */
sbip_status sbip_store_open(const char *path, sbip_digest model, const char *description, sbip_store **store,
                            sbip_error *err);
void sbip_store_close(sbip_store *store);

/* The number of the model's outputs, or 0 while no solve is kept. */
sbip_status sbip_store_outputs(sbip_store *store, size_t *outputs, sbip_error *err);

/* Fills the rows of f that the store has, and says which those are. */
sbip_status sbip_store_find(sbip_store *store, const sbip_records *records, bool *found, sbip_error *err);
/* Once this returns, the end of the process cannot lose them. */
sbip_status sbip_store_keep(sbip_store *store, const sbip_records *records, sbip_error *err);

#endif

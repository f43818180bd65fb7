/* What a cell's nodes cannot see: a peak or a ridge that lies between them. */
#ifndef SBIP_INFERENCE_HIDDEN_H
#define SBIP_INFERENCE_HIDDEN_H

#include "inference/routes/cell.h"

typedef struct {
    double log_density; /* a bound; -infinity if nothing seems hidden */
    unsigned char axis; /* to split for it */
} sbip_hidden;

/* `space` holds the cell's nodes, their rows and their weights. */
sbip_status sbip_find_hidden(const sbip_cell_rule *rule, const sbip_cell *cell, const sbip_cell_space *space,
                             sbip_hidden *hidden, sbip_error *err);

#endif

/* Conversions between the ways to store a matrix. */
#ifndef SBIP_INPUT_STORAGE_H
#define SBIP_INPUT_STORAGE_H

#include <stdint.h>

#include "input/matrix.h"

typedef struct {
    uint32_t row, column;
    double value;
} sbip_triplet;

/* Entries in any order. Those at one place add up. */
typedef struct {
    size_t rows, columns, count;
    sbip_triplet *entry;
} sbip_triplets;

/* Reorders the triplets on the way. */
sbip_status sbip_triplets_to_sparse(const sbip_triplets *from, sbip_arena *arena, sbip_sparse *to,
                                    sbip_error *err);
sbip_status sbip_triplets_to_dense(const sbip_triplets *from, sbip_arena *arena, sbip_dense *to,
                                   sbip_error *err);
sbip_status sbip_dense_to_sparse(const sbip_dense *from, sbip_arena *arena, sbip_sparse *to, sbip_error *err);

#endif

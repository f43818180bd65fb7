/* A strict reader of real Matrix Market files. */
#ifndef SBIP_INPUT_MARKET_H
#define SBIP_INPUT_MARKET_H

#include "input/file.h"
#include "input/storage.h"

/* True if the file's name or a banner above its numbers says so. */
bool sbip_is_market(const sbip_file *file);

/* A symmetric or skew-symmetric file gives both triangles. */
sbip_status sbip_market_read(sbip_file *file, sbip_arena *arena, sbip_triplets *matrix, sbip_error *err);

#endif

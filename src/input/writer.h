/* The settings as text again, for a store's digest and for the other ranks. */
#ifndef SBIP_INPUT_WRITER_H
#define SBIP_INPUT_WRITER_H

#include "input/node.h"

/* A map as YAML, with its own keys sorted, and without those that are `left_out`. The arena records a
 * failure. */
const char *sbip_node_write(sbip_node map, const char *const *left_out, sbip_arena *arena);

/* Reads that text. Files are relative to `folder`, which is empty or ends with a slash. */
sbip_status sbip_settings_parse_in(const char *yaml, const char *folder, sbip_settings **settings,
                                   sbip_error *err);

#endif

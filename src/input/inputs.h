/* What a problem draws on beside its settings: files, a store and a cluster. */
#ifndef SBIP_INPUT_INPUTS_H
#define SBIP_INPUT_INPUTS_H

#include <smolyak-bip/cluster.h>

#include "input/node.h"

/* What files are relative to: empty, or ending with a slash. */
const char *sbip_settings_folder(const sbip_settings *settings);

/* Records a file as an input. */
sbip_status sbip_settings_note_input(const sbip_settings *settings, const char *path, sbip_error *err);
/* The path of the file `name`, which is relative to the problem file. It is recorded as an input. */
sbip_status sbip_node_path(sbip_node node, const char *name, sbip_arena *arena, const char **path,
                           sbip_error *err);

/* The inputs, in the order in which they were recorded. */
size_t sbip_settings_inputs(const sbip_settings *settings);
const char *sbip_settings_input(const sbip_settings *settings, size_t index);

/* Whether `path` is an input, or any file that a value names or named before it was set anew, under any name.
 */
bool sbip_settings_has_input(const sbip_settings *settings, const char *path);

/* Each may be NULL. */
const char *sbip_settings_store(const sbip_settings *settings);
sbip_cluster *sbip_settings_cluster(const sbip_settings *settings);

#endif

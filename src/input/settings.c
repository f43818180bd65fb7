/* The settings' life: reading, copying and freeing. */
#include <string.h>

#include "input/file.h"
#include "input/inputs.h"
#include "input/tree.h"
#include "input/writer.h"

enum { MAX_PROBLEM_FILE = 64 << 20 };

static sbip_status fill(sbip_settings *settings, const char *yaml, const char *source, size_t folder_length,
                        sbip_error *err) {
    settings->source = sbip_tree_string(settings, source, strlen(source));
    settings->folder = sbip_tree_string(settings, source, folder_length);
    SBIP_TRY(sbip_arena_check(&settings->arena, source, err));
    SBIP_TRY(sbip_yaml_parse(settings, yaml, NULL, 0, &settings->root, err));
    if (settings->root->kind == SBIP_MAP) return SBIP_OK;
    return sbip_node_fail(sbip_settings_root(settings), err,
                          "a problem is a map with keys such as 'model:' and 'parameters:'");
}

/* `source` starts with the folder that files are relative to. */
static sbip_status create(const char *yaml, const char *source, size_t folder_length, bool is_rewritten,
                          sbip_settings **settings, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_settings *fresh = sbip_take(&arena, 1, sizeof *fresh);
    SBIP_TRY(sbip_arena_check(&arena, source, err));
    fresh->arena = arena;
    fresh->is_rewritten = is_rewritten;
    fresh->inputs = &fresh->own_inputs;
    const sbip_status status = fill(fresh, yaml, source, folder_length, err);
    if (status == SBIP_OK)
        *settings = fresh;
    else
        sbip_settings_free(fresh);
    return status;
}

sbip_status sbip_settings_read(const char *path, sbip_settings **settings, sbip_error *err) {
    *settings = NULL;
    const char *slash = strrchr(path, '/');
    sbip_arena scratch = {0};
    sbip_file file;
    sbip_status status = sbip_file_read(path, MAX_PROBLEM_FILE, &scratch, &file, err);
    if (status == SBIP_OK)
        status = create(file.next, path, slash ? (size_t)(slash + 1 - path) : 0, false, settings, err);
    sbip_arena_free(&scratch);
    if (status == SBIP_OK) status = sbip_settings_note_input(*settings, path, err);
    if (status == SBIP_OK) return SBIP_OK;
    sbip_settings_free(*settings);
    *settings = NULL;
    return status;
}

sbip_status sbip_settings_parse(const char *yaml, sbip_settings **settings, sbip_error *err) {
    *settings = NULL;
    return create(yaml, "settings", 0, false, settings, err);
}

sbip_status sbip_settings_parse_in(const char *yaml, const char *folder, sbip_settings **settings,
                                   sbip_error *err) {
    *settings = NULL;
    return create(yaml, folder, strlen(folder), true, settings, err);
}

void sbip_settings_free(sbip_settings *settings) {
    if (!settings) return;
    sbip_arena_free(&settings->own_inputs.arena);
    sbip_arena_free(&settings->arena);
}

sbip_status sbip_settings_copy(const sbip_settings *settings, sbip_settings **copy, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_settings *fresh = *copy = sbip_take(&arena, 1, sizeof *fresh);
    SBIP_TRY(sbip_arena_check(&arena, settings->source, err));
    *fresh = (sbip_settings){.arena = arena,
                             .source = settings->source,
                             .folder = settings->folder,
                             .as_read = settings->as_read ? settings->as_read : settings->root,
                             .store = settings->store,
                             .cluster = settings->cluster,
                             .inputs = settings->inputs};
    fresh->root = sbip_tree_copy(fresh, settings->root, NULL);
    return sbip_arena_check(&fresh->arena, settings->source, err);
}

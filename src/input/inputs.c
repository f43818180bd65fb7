#include "input/inputs.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "input/number.h"
#include "input/tree.h"

sbip_status sbip_settings_note_input(const sbip_settings *settings, const char *path, sbip_error *err) {
    sbip_inputs *inputs = settings->inputs;
    sbip_status status;
#pragma omp critical(sbip_inputs)
    {
        const char *copy = sbip_print(&inputs->arena, "%s", path);
        SBIP_RESERVE(&inputs->arena, inputs->paths, inputs->count + 1);
        status = sbip_arena_check(&inputs->arena, path, err);
        if (status == SBIP_OK) inputs->paths[inputs->count++] = copy;
    }
    return status;
}

static const char *folder_of(const sbip_settings *settings, const char *name) {
    return *name == '/' ? "" : settings->folder;
}

sbip_status sbip_node_path(sbip_node node, const char *name, sbip_arena *arena, const char **path,
                           sbip_error *err) {
    *path = sbip_print(arena, "%s%s", folder_of(node.settings, name), name);
    SBIP_TRY(sbip_arena_check(arena, name, err));
    return sbip_settings_note_input(node.settings, *path, err);
}

static bool is_same_file(const char *path, const struct stat *file) {
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool is_name_of(const sbip_settings *settings, const char *name, size_t length,
                       const struct stat *file) {
    char path[PATH_MAX];
    return length < PATH_MAX &&
           snprintf(path, sizeof path, "%s%.*s", folder_of(settings, name), (int)length, name) < PATH_MAX &&
           is_same_file(path, file);
}

/* As in a study's case "data={file: a.csv}", or a command's argument --table=a.csv. */
static bool assigns_file(const sbip_settings *settings, const char *text, const struct stat *file) {
    const char *word = strchr(text, '=');
    for (size_t length; word && *word; word += sbip_max(length, 1)) {
        length = strcspn(word, "=:, {}[]\"'");
        if (length && is_name_of(settings, word, length, file)) return true;
    }
    return false;
}

/* A command reads only some of the files that the settings name: a run, for one, none under `study`. */
static bool names_file(const sbip_settings *settings, const sbip_tree *tree, const struct stat *file) {
    for (size_t i = 0; i < tree->size; i++)
        if (names_file(settings, tree->items[i], file)) return true;
    double number = 0;
    return tree->kind == SBIP_SCALAR && !sbip_parse_number(tree->text, '.', &number) &&
           (is_name_of(settings, tree->text, strlen(tree->text), file) ||
            assigns_file(settings, tree->text, file));
}

bool sbip_settings_has_input(const sbip_settings *settings, const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || S_ISDIR(file.st_mode)) return false;
    for (size_t i = 0; i < settings->inputs->count; i++)
        if (is_same_file(settings->inputs->paths[i], &file)) return true;
    return names_file(settings, settings->root, &file) ||
           (settings->as_read && names_file(settings, settings->as_read, &file));
}

size_t sbip_settings_inputs(const sbip_settings *settings) { return settings->inputs->count; }
const char *sbip_settings_input(const sbip_settings *settings, size_t index) {
    return settings->inputs->paths[index];
}
const char *sbip_settings_folder(const sbip_settings *settings) { return settings->folder; }

sbip_status sbip_settings_use_store(sbip_settings *settings, const char *path, sbip_error *err) {
    if (!*path) return sbip_fail(err, SBIP_BAD_INPUT, "the store's path is empty");
    settings->store = sbip_print(&settings->arena, "%s", path);
    SBIP_TRY(sbip_arena_check(&settings->arena, path, err));
    return sbip_settings_note_input(settings, path, err);
}

const char *sbip_settings_store(const sbip_settings *settings) { return settings->store; }

void sbip_settings_use_cluster(sbip_settings *settings, sbip_cluster *cluster) {
    settings->cluster = cluster;
}
sbip_cluster *sbip_settings_cluster(const sbip_settings *settings) { return settings->cluster; }

#include "report/document/draft.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/inputs.h"

static sbip_status unwritable(const char *path, sbip_error *err) {
    return sbip_fail(err, SBIP_FAILED, "cannot write %s: %s", path, strerror(errno));
}

/* Makes those above it too. */
static sbip_status make_folder(const char *folder, sbip_error *err) {
    char *path = strdup(folder);
    for (char *slash = path; path && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    free(path);
    struct stat about;
    if (mkdir(folder, 0777) != 0 && errno != EEXIST) return unwritable(folder, err);
    if (stat(folder, &about) == 0 && !S_ISDIR(about.st_mode))
        return sbip_fail(err, SBIP_BAD_INPUT, "%s is a file, not a folder", folder);
    return access(folder, W_OK | X_OK) == 0 ? SBIP_OK : unwritable(folder, err);
}

sbip_status sbip_draft_open(const char *folder, sbip_draft *draft, sbip_error *err) {
    *draft = (sbip_draft){.folder = folder};
    SBIP_TRY(make_folder(folder, err));
    char *pattern = sbip_print(&draft->arena, "%s/.draft-XXXXXX", folder);
    SBIP_TRY(sbip_arena_check(&draft->arena, "the output", err));
    draft->hidden = mkdtemp(pattern);
    return draft->hidden ? SBIP_OK : unwritable(folder, err);
}

sbip_status sbip_draft_write(sbip_draft *draft, const char *name, const char *ending, sbip_writer *write,
                             const void *subject, sbip_error *err) {
    SBIP_RESERVE(&draft->arena, draft->files, draft->count + 1);
    const char *path = sbip_print(&draft->arena, "%s/%s.%s", draft->folder, name, ending),
               *hidden_path = sbip_print(&draft->arena, "%s/%s.%s", draft->hidden, name, ending);
    SBIP_TRY(sbip_arena_check(&draft->arena, "the output", err));
    FILE *stream = fopen(hidden_path, "wxe");
    if (!stream) return unwritable(path, err);
    draft->files[draft->count++] = (sbip_draft_file){path + strlen(draft->folder) + 1, path, hidden_path};
    const sbip_status status = sbip_output_as(path, write, subject, stream, err);
    return fclose(stream) != 0 && status == SBIP_OK ? unwritable(path, err) : status;
}

sbip_status sbip_draft_check(const sbip_draft *draft, const sbip_settings *settings, sbip_error *err) {
    for (size_t i = 0; i < draft->count; i++) {
        const char *path = draft->files[i].path;
        struct stat about;
        if (settings && sbip_settings_has_input(settings, path))
            return sbip_fail(err, SBIP_BAD_INPUT,
                             "%s is an input, and would be overwritten: choose another folder", path);
        if (lstat(path, &about) == 0 && S_ISDIR(about.st_mode))
            return sbip_fail(err, SBIP_FAILED, "cannot write %s: it is a folder", path);
    }
    return SBIP_OK;
}

sbip_status sbip_draft_publish(const sbip_draft *draft, sbip_error *err) {
    for (size_t i = 0; i < draft->count; i++)
        if (rename(draft->files[i].hidden_path, draft->files[i].path) != 0)
            return unwritable(draft->files[i].path, err);
    return SBIP_OK;
}

void sbip_draft_close(sbip_draft *draft) {
    for (size_t i = 0; i < draft->count; i++) unlink(draft->files[i].hidden_path);
    if (draft->hidden) rmdir(draft->hidden);
    sbip_arena_free(&draft->arena);
}

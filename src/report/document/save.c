/* A document as a folder of files. Each is written beside its place and then renamed, so it is whole or
 * absent. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input/file.h"
#include "input/node.h"
#include "report/document/formats.h"

enum { MOST_IMAGE = 1 << 30 };

typedef struct {
    sbip_arena arena;
    const sbip_document *document;
    const char *folder, *draft;
    const sbip_settings *settings;
    bool only_checks; /* the first pass writes nothing, and refuses the names of inputs */
    size_t file_count;
    const char **files;
    const char **images;
} saving;

static sbip_status unwritable(const char *path, sbip_error *err) {
    return sbip_fail(err, SBIP_FAILED, "cannot write %s: %s", path, strerror(errno));
}

sbip_status sbip_make_folder(const char *folder, sbip_error *err) {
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

/* Fills the draft, which is open. */
typedef sbip_status filler(const saving *s, const void *subject, FILE *draft, sbip_error *err);

static sbip_status save(saving *s, const char *name, const char *ending, filler *fill, const void *subject,
                        sbip_error *err) {
    const char *path = sbip_print(&s->arena, "%s/%s.%s", s->folder, name, ending);
    SBIP_RESERVE(&s->arena, s->files, s->file_count + 1);
    SBIP_TRY(sbip_arena_check(&s->arena, "the output", err));
    if (s->only_checks && s->settings && sbip_settings_has_input(s->settings, path))
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "%s is an input, and would be overwritten: choose another folder", path);
    if (s->only_checks) return SBIP_OK;
    FILE *draft = fopen(s->draft, "wxe");
    if (!draft) return unwritable(path, err);
    sbip_error cause;
    sbip_status status = fill(s, subject, draft, &cause);
    if (status == SBIP_FAILED) sbip_fail(err, status, "%s: %s", path, cause.message);
    if ((fclose(draft) != 0 || (status == SBIP_OK && rename(s->draft, path) != 0)) && status == SBIP_OK)
        status = unwritable(path, err);
    if (status == SBIP_OK) s->files[s->file_count++] = path + strlen(s->folder) + 1;
    unlink(s->draft);
    return status;
}

typedef struct {
    sbip_writer *write;
    const void *subject;
} writing;

static sbip_status fill_by_writer(const saving *s, const void *subject, FILE *draft, sbip_error *err) {
    (void)s;
    const writing *w = subject;
    return sbip_output(w->write, w->subject, draft, err);
}

static sbip_status fill_summary(const saving *s, const void *format, FILE *draft, sbip_error *err) {
    return sbip_document_write(s->document, *(const sbip_format *)format, draft, err);
}

/* SBIP_NOT_CONVERGED if there is no gnuplot. */
static sbip_status fill_by_gnuplot(const saving *s, const void *script, FILE *draft, sbip_error *err) {
    const char *const command[] = {"gnuplot", "--default-settings", "-e", "piped=1", script, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, fileno(draft), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addchdir_np(&actions, s->folder);
    pid_t child;
    int outcome = posix_spawnp(&child, *command, &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (outcome == ENOENT) return SBIP_NOT_CONVERGED;
    if (outcome != 0) return sbip_fail(err, SBIP_FAILED, "cannot start gnuplot: %s", strerror(outcome));
    if (waitpid(child, &outcome, 0) == child && outcome == 0) return SBIP_OK;
    return sbip_fail(err, SBIP_FAILED, "gnuplot failed; `gnuplot %s` in that folder shows why",
                     (const char *)script);
}

static sbip_status read_back(saving *s, const char **text, sbip_error *err) {
    sbip_file file;
    const char *path = sbip_print(&s->arena, "%s/%s", s->folder, s->files[s->file_count - 1]);
    SBIP_TRY(sbip_arena_check(&s->arena, "the output", err));
    SBIP_TRY(sbip_file_read(path, MOST_IMAGE, &s->arena, &file, err));
    *text = file.next;
    return SBIP_OK;
}

static sbip_status save_figure(saving *s, const sbip_figure *figure, const char **image, sbip_error *err) {
    const sbip_illustration illustration = {s->document, figure};
    *image = NULL;
    if (!sbip_figure_has_points(illustration)) return SBIP_OK;
    SBIP_TRY(save(s, figure->name, "gp", fill_by_writer, &(writing){sbip_write_gnuplot, &illustration}, err));
    const sbip_status status = save(s, figure->name, "svg", fill_by_gnuplot,
                                    s->only_checks ? NULL : s->files[s->file_count - 1], err);
    if (status == SBIP_OK && !s->only_checks) return read_back(s, image, err);
    return sbip_has_result(status) ? SBIP_OK : status;
}

static sbip_status save_all(saving *s, sbip_error *err) {
    const sbip_document *document = s->document;
    sbip_page page = {.document = document};
    SBIP_TRY(save(s, "result", "json", fill_summary, &(sbip_format){SBIP_JSON}, err));
    SBIP_TRY(save(s, "result", "txt", fill_summary, &(sbip_format){SBIP_TEXT}, err));
    if (!s->only_checks) SBIP_TRY(read_back(s, &page.summary, err));
    for (const sbip_table *table = document->tables; table; table = table->next)
        SBIP_TRY(save(s, table->name, "csv", fill_by_writer, &(writing){sbip_write_csv, table}, err));
    if (document->fields && document->cells.dimension > 1)
        SBIP_TRY(save(s, "fields", "vtk", fill_by_writer, &(writing){sbip_write_vtk, document}, err));
    size_t count = 0;
    for (const sbip_figure *figure = document->figures; figure; figure = figure->next, count++) {
        SBIP_RESERVE(&s->arena, s->images, count + 1);
        SBIP_TRY(sbip_arena_check(&s->arena, "the output", err));
        SBIP_TRY(save_figure(s, figure, &s->images[count], err));
    }
    SBIP_RESERVE(&s->arena, s->files, s->file_count + 1);
    page = (sbip_page){document, page.summary, s->images, s->file_count, s->files};
    return save(s, "report", "html", fill_by_writer, &(writing){sbip_write_html, &page}, err);
}

sbip_status sbip_document_save(const sbip_document *document, const sbip_settings *settings,
                               const char *folder, sbip_error *err) {
    saving s = {.document = document, .folder = folder, .settings = settings, .only_checks = true};
    s.draft = sbip_print(&s.arena, "%s/.draft-%ld-%ld", folder, (long)getpid(), (long)gettid());
    sbip_status status = sbip_make_folder(folder, err);
    if (status == SBIP_OK) status = save_all(&s, err);
    s.only_checks = false;
    if (status == SBIP_OK) status = save_all(&s, err);
    sbip_arena_free(&s.arena);
    return status;
}

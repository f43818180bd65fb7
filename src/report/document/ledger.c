#include "report/document/ledger.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "core/digest.h"
#include "input/file.h"

#define NAME ".smolyak-bip"
#define ENDING "written"

enum { MOST_BYTES = 1 << 20, CHECKSUM_DIGITS = 16 };

typedef struct {
    sbip_draft *draft;
    size_t count;       /* the draft's files, less the ledger */
    const char **lines; /* one for each */
    sbip_file earlier;
} ledger;

/* NULL for what is no regular file, or cannot be read. */
static const char *line_for(const char *path, const char *name, sbip_arena *arena) {
    struct stat about;
    XXH3_state_t *state = lstat(path, &about) == 0 && S_ISREG(about.st_mode) ? XXH3_createState() : NULL;
    if (!state) return NULL;
    XXH3_128bits_reset(state);
    const bool is_whole = sbip_digest_file(path, state, NULL) == SBIP_OK;
    const uint64_t checksum = XXH3_128bits_digest(state).low64;
    XXH3_freeState(state);
    return is_whole ? sbip_print(arena, "%0*" PRIx64 " %s\n", CHECKSUM_DIGITS, checksum, name) : NULL;
}

static bool may_replace(const ledger *l, size_t i) {
    const sbip_draft_file *file = &l->draft->files[i];
    struct stat about;
    if (lstat(file->path, &about) != 0) return true;
    const char *line = line_for(file->path, file->name, &l->draft->arena);
    return line && strstr(l->earlier.next, line);
}

static bool is_renewed(const ledger *l, const char *line, size_t length) {
    for (size_t i = 0; i < l->count; i++)
        if (strlen(l->lines[i]) == length + 1 &&
            strncmp(l->lines[i] + CHECKSUM_DIGITS, line + CHECKSUM_DIGITS, length - CHECKSUM_DIGITS) == 0)
            return true;
    return false;
}

static void write_ledger(const void *subject, FILE *stream) {
    const ledger *l = subject;
    sbip_file earlier = l->earlier;
    const char *line = NULL;
    for (size_t length; sbip_file_line(&earlier, &line, &length);)
        if (!is_renewed(l, line, length)) fprintf(stream, "%.*s\n", (int)length, line);
    for (size_t i = 0; i < l->count; i++) fputs(l->lines[i], stream);
}

sbip_status sbip_ledger_renew(sbip_draft *draft, sbip_error *err) {
    static const char empty[] = "";
    ledger l = {.draft = draft, .count = draft->count};
    const char *path = sbip_print(&draft->arena, "%s/" NAME "." ENDING, draft->folder);
    SBIP_TAKE(&draft->arena, l.lines, l.count);
    SBIP_TRY(sbip_arena_check(&draft->arena, "the output", err));
    if (sbip_file_read(path, MOST_BYTES, &draft->arena, &l.earlier, NULL) != SBIP_OK)
        l.earlier = (sbip_file){.next = empty, .end = empty};
    for (size_t i = 0; i < l.count; i++) {
        const sbip_draft_file *file = &draft->files[i];
        l.lines[i] = line_for(file->hidden_path, file->name, &draft->arena);
        const bool is_free = l.lines[i] && may_replace(&l, i);
        SBIP_TRY(sbip_arena_check(&draft->arena, "the output", err));
        if (!l.lines[i]) return sbip_fail(err, SBIP_FAILED, "cannot read back the new %s", file->path);
        if (!is_free)
            return sbip_fail(
                err, SBIP_BAD_INPUT,
                "%s would be overwritten, and is not as an earlier run left it: move or delete it, "
                "or choose another folder",
                file->path);
    }
    return sbip_draft_write(draft, NAME, ENDING, write_ledger, &l, err);
}

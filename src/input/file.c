#include "input/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 1 << 16 };

static sbip_status unreadable(const char *path, sbip_error *err) {
    return sbip_fail(err, SBIP_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
}

static sbip_status check_size(const char *path, size_t size, size_t limit, sbip_error *err) {
    if (size <= limit) return SBIP_OK;
    return sbip_fail(err, SBIP_BAD_INPUT, "%s has at least %zu bytes, and the limit is %s", path, size,
                     sbip_show_bytes((double)limit).text);
}

static sbip_status read_all(int descriptor, bool is_text, size_t limit, sbip_arena *arena, sbip_file *file,
                            sbip_error *err) {
    struct stat about;
    if (fstat(descriptor, &about) != 0) return unreadable(file->path, err);
    SBIP_TRY(check_size(file->path, (size_t)about.st_size, limit, err));
    char *text = NULL;
    size_t size = 0;
    for (ssize_t got = 1; got > 0; size += (size_t)got) {
        SBIP_TRY(check_size(file->path, size, limit, err));
        SBIP_RESERVE(arena, text, sbip_max(size, (size_t)about.st_size) + CHUNK + 1);
        SBIP_TRY(sbip_arena_check(arena, file->path, err));
        got = TEMP_FAILURE_RETRY(read(descriptor, text + size, CHUNK));
        if (got < 0) return unreadable(file->path, err);
        if (is_text && memchr(text + size, '\0', (size_t)got))
            return sbip_fail(
                err, SBIP_BAD_INPUT,
                "%s is not UTF-8 text; save it as such. Export a table in .xlsx, .mat, .npy or Excel's "
                "\"Unicode Text\" as CSV in UTF-8",
                file->path);
    }
    text[size] = '\0';
    file->next = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    file->end = text + size;
    return SBIP_OK;
}

static sbip_status read_file(const char *path, bool is_text, size_t limit, sbip_arena *arena, sbip_file *file,
                             sbip_error *err) {
    *file = (sbip_file){.path = path};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return unreadable(path, err);
    const sbip_status status = read_all(descriptor, is_text, limit, arena, file, err);
    close(descriptor);
    return status;
}

sbip_status sbip_file_read(const char *path, size_t limit, sbip_arena *arena, sbip_file *file,
                           sbip_error *err) {
    return read_file(path, true, limit, arena, file, err);
}

sbip_status sbip_file_read_bytes(const char *path, size_t limit, sbip_arena *arena, sbip_file *file,
                                 sbip_error *err) {
    return read_file(path, false, limit, arena, file, err);
}

sbip_status sbip_file_read_open(int descriptor, const char *name, sbip_arena *arena, sbip_file *file,
                                sbip_error *err) {
    *file = (sbip_file){.path = name};
    return read_all(descriptor, true, SBIP_MAX_DATA_FILE, arena, file, err);
}

bool sbip_file_line(sbip_file *file, const char **line, size_t *length) {
    if (file->next == file->end) return false;
    *line = file->next;
    *length = strcspn(*line, "\r\n");
    file->next += *length;
    if (*file->next == '\r') file->next++;
    if (*file->next == '\n') file->next++;
    file->line++;
    return true;
}

sbip_status sbip_file_fail(const sbip_file *file, sbip_error *err, const char *format, ...) {
    sbip_error cause;
    va_list arguments;
    va_start(arguments, format);
    sbip_print_list_to(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    return sbip_fail(err, SBIP_BAD_INPUT, "%s:%zu: %s", file->path, sbip_max(file->line, 1), cause.message);
}

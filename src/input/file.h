/* A text file in memory, and its lines. */
#ifndef SBIP_INPUT_FILE_H
#define SBIP_INPUT_FILE_H

#include "core/arena.h"

/* Of a table, a matrix or a mesh, in bytes. */
#define SBIP_MAX_DATA_FILE ((size_t)4 << 30)

typedef struct {
    const char *path;
    const char *next, *end; /* what is still to be read; a NUL follows it */
    size_t line;            /* the number of the line that was read last */
} sbip_file;

/* Reads all of a file or a pipe, of at most `limit` bytes, and steps over a byte-order mark. */
sbip_status sbip_file_read(const char *path, size_t limit, sbip_arena *arena, sbip_file *file,
                           sbip_error *err);

/* The same for a file that may hold binary parts. */
sbip_status sbip_file_read_bytes(const char *path, size_t limit, sbip_arena *arena, sbip_file *file,
                                 sbip_error *err);

/* The same for text from a descriptor, which stays open. */
sbip_status sbip_file_read_open(int descriptor, const char *name, sbip_arena *arena, sbip_file *file,
                                sbip_error *err);

/* Gives the next line without its LF, CRLF or CR. False at the end of the file. */
bool sbip_file_line(sbip_file *file, const char **line, size_t *length);

/* Writes "PATH:LINE: cause" and returns SBIP_BAD_INPUT. */
sbip_status sbip_file_fail(const sbip_file *file, sbip_error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif

/* Reads the words of a file whose numbers are text or raw bytes. After a fault, every read gives 0, so a
 * caller need check only once in a while. */
#ifndef SBIP_INPUT_SCANNER_H
#define SBIP_INPUT_SCANNER_H

#include <stdint.h>

#include "input/file.h"

typedef struct {
    sbip_file file;
    bool is_binary; /* of the numbers that follow */
    bool has_bytes; /* some were binary, so that lines mean nothing */
    const char *section;
    sbip_status status;
    sbip_error *err;
    char word[128];
} sbip_scanner;

/* Keeps the first fault, with the path, the line and the section. */
void sbip_scan_fail(sbip_scanner *scanner, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The next word; empty at the end. It lasts until the next read. */
const char *sbip_scan_word(sbip_scanner *scanner);
/* Steps past the end of the line, and returns what was left of it, without the blanks at either end. */
const char *sbip_scan_line(sbip_scanner *scanner, size_t *length);

double sbip_scan_real(sbip_scanner *scanner);
/* In a binary file it has 4 or 8 bytes. */
int64_t sbip_scan_integer(sbip_scanner *scanner, size_t bytes);
/* A number of items, each of which takes some of the bytes that are left. */
size_t sbip_scan_count(sbip_scanner *scanner, size_t bytes);

#endif

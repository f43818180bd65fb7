#include "input/scanner.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "input/number.h"

void sbip_scan_fail(sbip_scanner *scanner, const char *format, ...) {
    if (scanner->status != SBIP_OK) return;
    char cause[512], line[32] = "";
    va_list arguments;
    va_start(arguments, format);
    sbip_print_list_to(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!scanner->has_bytes) snprintf(line, sizeof line, ":%zu", scanner->file.line + 1);
    scanner->status = sbip_fail(scanner->err, SBIP_BAD_INPUT, "%s%s: %s%s%s%s", scanner->file.path, line,
                                scanner->section ? "in $" : "", scanner->section ? scanner->section : "",
                                scanner->section ? ", " : "", cause);
}

static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

const char *sbip_scan_word(sbip_scanner *scanner) {
    sbip_file *file = &scanner->file;
    size_t length = 0;
    for (; file->next < file->end && is_blank(*file->next); file->next++) file->line += *file->next == '\n';
    for (; scanner->status == SBIP_OK && file->next < file->end && !is_blank(*file->next); file->next++)
        if (length + 1 < sizeof scanner->word)
            scanner->word[length++] = (char)(*file->next >= ' ' && *file->next <= '~' ? *file->next : '?');
    if (length + 1 == sizeof scanner->word) scanner->word[length - 1] = '?';
    scanner->word[length] = 0;
    return scanner->word;
}

const char *sbip_scan_line(sbip_scanner *scanner, size_t *length) {
    const char *line = "";
    *length = 0;
    sbip_file_line(&scanner->file, &line, length);
    for (; *length && is_blank(*line); line++) --*length;
    while (*length && is_blank(line[*length - 1])) --*length;
    return line;
}

static void refuse_word(sbip_scanner *scanner, const char *expected) {
    if (*scanner->word)
        sbip_scan_fail(scanner, "expected %s, not '%.40s'", expected, scanner->word);
    else
        sbip_scan_fail(scanner, "the file ends too soon");
}

static void take_bytes(sbip_scanner *scanner, void *value, size_t bytes) {
    scanner->has_bytes = true;
    if ((size_t)(scanner->file.end - scanner->file.next) < bytes)
        sbip_scan_fail(scanner, "the file ends too soon");
    if (scanner->status != SBIP_OK) return;
    memcpy(value, scanner->file.next, bytes);
    scanner->file.next += bytes;
}

double sbip_scan_real(sbip_scanner *scanner) {
    double value = 0;
    if (scanner->is_binary)
        take_bytes(scanner, &value, sizeof value);
    else if (!sbip_parse_number(sbip_scan_word(scanner), '.', &value))
        refuse_word(scanner, "a number");
    if (!isfinite(value)) sbip_scan_fail(scanner, "a number is not finite");
    return scanner->status == SBIP_OK ? value : 0;
}

int64_t sbip_scan_integer(sbip_scanner *scanner, size_t bytes) {
    int64_t wide = 0;
    int32_t narrow = 0;
    if (scanner->is_binary) {
        take_bytes(scanner, bytes == sizeof wide ? (void *)&wide : &narrow, bytes);
        return wide + narrow;
    }
    const char *word = sbip_scan_word(scanner);
    size_t size = 0;
    if (sbip_parse_whole(word + (*word == '-'), &size) && size <= INT64_MAX)
        return *word == '-' ? -(int64_t)size : (int64_t)size;
    refuse_word(scanner, "a whole number");
    return 0;
}

size_t sbip_scan_count(sbip_scanner *scanner, size_t bytes) {
    const int64_t count = sbip_scan_integer(scanner, bytes);
    if (count >= 0 && count <= (scanner->file.end - scanner->file.next) / 2) return (size_t)count;
    sbip_scan_fail(scanner, "the file is too short for the %lld items that it announces", (long long)count);
    return 0;
}

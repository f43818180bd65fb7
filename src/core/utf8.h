#ifndef SBIP_CORE_UTF8_H
#define SBIP_CORE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

/* The length of the well-formed character at `text`, and its code. For a stray byte, 0 and that byte. */
static inline size_t sbip_utf8_read(const char *text, unsigned *code) {
    static const unsigned least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *byte = (const unsigned char *)text;
    *code = *byte;
    if (*byte < 0x80) return 1;
    if (*byte < 0xC0 || *byte >= 0xF8) return 0;
    const size_t length = 2U + (*byte >= 0xE0) + (*byte >= 0xF0);
    unsigned read = *byte & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((byte[i] & 0xC0) != 0x80) return 0;
        read = read << 6 | (byte[i] & 0x3FU);
    }
    if (read < least_code[length] || read > 0x10FFFF || (read >= 0xD800 && read <= 0xDFFF)) return 0;
    *code = read;
    return length;
}

static inline bool sbip_is_control(unsigned code) { return code < ' ' || (code >= 0x7F && code < 0xA0); }

#endif

#ifndef SBIP_CORE_UTF8_H
#define SBIP_CORE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <unistr.h>

/* The length of the well-formed character at `text`, and its code. For a stray byte or the end, 0 and that
 * byte. */
static inline size_t sbip_utf8_read(const char *text, unsigned *code) {
    const int length = u8_strmbtouc(code, (const uint8_t *)text);
    if (length > 0) return (size_t)length;
    *code = (unsigned char)*text;
    return 0;
}

static inline bool sbip_is_control(unsigned code) { return code < ' ' || (code >= 0x7F && code < 0xA0); }

#endif

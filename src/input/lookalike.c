#include "input/lookalike.h"

#include <string.h>

#include "core/status.h"
#include "core/utf8.h"
#include "input/names.h"

/* Characters that are no letters, and may stand before a number. */
static bool is_symbol(unsigned code) {
    if (code < 0x80) return code && strchr(" \t\"'+-.,;<>=~$([{", (int)code);
    const bool is_latin_sign = code < 0xC0 && code != 0xB5; /* in UTF-8 or Windows-1252, but for micro */
    const bool is_dash_currency_or_operator = code >= 0x2000 && code < 0x2300;
    return is_latin_sign || is_dash_currency_or_operator || code == 0xFEFF;
}

bool sbip_starts_like_number(const char *text) {
    for (unsigned code = 0;;) {
        text += sbip_max(sbip_utf8_read(text, &code), 1);
        if (!is_symbol(code)) return (code >= '0' && code <= '9') || (code >= 0xFF10 && code <= 0xFF19);
    }
}

/* In every language it is a word in capitals, which holds a slash or ends in ! or ?. */
bool sbip_starts_with_fault(const char *text) {
    if (*text++ != '#') return false;
    size_t length = 0;
    while ((text[length] >= 'A' && text[length] <= 'Z') || (unsigned char)text[length] > 0x7F ||
           (length > 0 && text[length] && strchr("/0._", text[length])))
        length++;
    if (length >= 3 && (text[length] == '!' || text[length] == '?')) return true;
    const bool is_short_word = length <= 5 && strchr(",; \t\r\n", text[length]);
    return is_short_word && (memchr(text, '/', length) || (length == 2 && strncmp(text, "NV", 2) == 0));
}

bool sbip_looks_like_value(const char *cell) {
    static const char *const missing[] = {"nan", "inf",  "infinity", "na",      "<na>",
                                          "n/a", "null", "none",     "missing", NULL};
    size_t index = 0;
    const char *word = cell + strspn(cell, "+-.?*"); /* Fortran fills a field that overflows with stars */
    const bool is_libreoffice_fault = strncmp(cell, "Err:", 4) == 0;
    return sbip_starts_like_number(cell) || sbip_starts_with_fault(cell) || is_libreoffice_fault ||
           (*cell && !*word) || sbip_find_name(word, missing, &index);
}

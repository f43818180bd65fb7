#include "input/lookalike.h"

#include <string.h>

#include "input/names.h"
#include "input/number.h"

/* The length of a character that is no letter and may stand before a number, or 0. */
static size_t symbol_length(const unsigned char *text) {
    static const char in_one_byte[] =
        " \t\"'+-.,;<>=~$([{\x80\x96\xA0\xA3\xB1"; /* the last in Windows-1252 */
    if (*text && strchr(in_one_byte, *text)) return 1;
    if (*text == 0xC2 && text[1] >= 0xA0 && text[1] != 0xB5) return 2; /* Latin-1's signs, but for micro */
    if (*text == 0xE2 && text[1] >= 0x80 && text[2] >= 0x80) return 3; /* dashes, currencies, mathematics */
    return strncmp((const char *)text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

bool sbip_starts_like_number(const char *text) {
    const unsigned char *at = (const unsigned char *)text;
    for (size_t length; (length = symbol_length(at)) > 0;) at += length;
    const bool is_wide_digit = at[0] == 0xEF && at[1] == 0xBC && at[2] >= 0x90 && at[2] <= 0x99;
    return sbip_is_digit((char)*at) || is_wide_digit;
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

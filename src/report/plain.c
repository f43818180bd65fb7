#include <smolyak-bip/report.h>
#include <string.h>

/* The length of the well-formed UTF-8 character at `text`; 0 for a control character or a stray byte. */
static size_t printable_length(const unsigned char *text) {
    static const unsigned least_code[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
    if (*text < 0x80) return *text >= ' ' && *text != 0x7F;
    if (*text < 0xC0 || *text >= 0xF8) return 0;
    const size_t length = 2U + (*text >= 0xE0) + (*text >= 0xF0);
    unsigned code = *text & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least_code[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

void sbip_make_plain(char *text) {
    while (*text) {
        const size_t length = printable_length((const unsigned char *)text);
        if (length == 0) *text = strchr("\t\r\n", *text) ? ' ' : '?';
        text += length ? length : 1;
    }
}

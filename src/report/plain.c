#include <smolyak-bip/report.h>
#include <string.h>

#include "core/utf8.h"

void sbip_make_plain(char *text) {
    while (*text) {
        unsigned code = 0;
        const size_t length = sbip_utf8_read(text, &code);
        if (length > 0 && !sbip_is_control(code)) {
            text += length;
        } else {
            *text = strchr("\t\r\n", *text) ? ' ' : '?';
            text++;
        }
    }
}

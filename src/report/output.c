#include "report/output.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <string.h>

sbip_status sbip_output(sbip_writer *write, const void *subject, FILE *stream, sbip_error *err) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) return sbip_fail(err, SBIP_FAILED, "no memory to write the result");
    locale_t callers = uselocale(plain);
    write(subject, stream);
    sbip_status status = SBIP_OK;
    if (fflush(stream) != 0 || ferror(stream))
        status = sbip_fail(err, SBIP_FAILED, "cannot write the result: %s", strerror(errno));
    uselocale(callers);
    freelocale(plain);
    return status;
}

sbip_word sbip_word_of(const char *format, ...) {
    sbip_word word;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(word.text, sizeof word.text, format, arguments);
    va_end(arguments);
    return word;
}

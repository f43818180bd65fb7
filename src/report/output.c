#include "report/output.h"

#include <errno.h>
#include <string.h>

sbip_status sbip_output_as(const char *name, sbip_writer *write, const void *subject, FILE *stream,
                           sbip_error *err) {
    const locale_t callers = sbip_use_c_locale();
    write(subject, stream);
    sbip_status status = SBIP_OK;
    if (fflush(stream) != 0 || ferror(stream))
        status = sbip_fail(err, SBIP_FAILED, "cannot write %s: %s", name, strerror(errno));
    uselocale(callers);
    return status;
}

sbip_status sbip_output(sbip_writer *write, const void *subject, FILE *stream, sbip_error *err) {
    return sbip_output_as("the result", write, subject, stream, err);
}

sbip_word sbip_word_of(const char *format, ...) {
    sbip_word word;
    va_list arguments;
    va_start(arguments, format);
    sbip_print_list_to(word.text, sizeof word.text, format, arguments);
    va_end(arguments);
    return word;
}

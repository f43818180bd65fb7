#include "core/status.h"

sbip_status sbip_fail(sbip_error *err, sbip_status status, const char *format, ...) {
    if (!err) return status;
    sbip_error fresh;
    va_list arguments;
    va_start(arguments, format);
    sbip_print_list_to(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *err = fresh;
    return status;
}

const char *sbip_version(void) { return PACKAGE_VERSION; }

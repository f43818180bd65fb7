#include "problems/verdict.h"

#include "core/print.h"

sbip_posedness sbip_verdict_with(sbip_verdict verdict, double coercivity, const char *format, ...) {
    sbip_posedness posedness = {.verdict = verdict, .coercivity = coercivity};
    va_list arguments;
    va_start(arguments, format);
    sbip_print_list_to(posedness.reason, sizeof posedness.reason, format, arguments);
    va_end(arguments);
    return posedness;
}

void sbip_verdict_add(sbip_posedness *posedness, sbip_verdict verdict, const char *format, ...) {
    char finding[sizeof posedness->reason];
    va_list arguments;
    va_start(arguments, format);
    sbip_print_list_to(finding, sizeof finding, format, arguments);
    va_end(arguments);
    *posedness = sbip_verdict_with(verdict == SBIP_WELL_POSED ? posedness->verdict : verdict,
                                   posedness->coercivity, "%s; %s", posedness->reason, finding);
}

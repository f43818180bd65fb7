/* What a model's check has found, with its reason in words. */
#ifndef SBIP_PROBLEMS_VERDICT_H
#define SBIP_PROBLEMS_VERDICT_H

#include <smolyak-bip/model.h>

sbip_posedness sbip_verdict_with(sbip_verdict verdict, double coercivity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Appends a further finding to the reason. The verdict stays if that finding is SBIP_WELL_POSED. */
void sbip_verdict_add(sbip_posedness *posedness, sbip_verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif

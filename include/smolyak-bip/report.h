/* Results as text or JSON. */
#ifndef SMOLYAK_BIP_REPORT_H
#define SMOLYAK_BIP_REPORT_H

#include <smolyak-bip/problem.h>
#include <stdio.h>

typedef enum { SBIP_TEXT, SBIP_JSON } sbip_format;

SBIP_API sbip_status sbip_result_write(const sbip_result *result, sbip_format format, FILE *stream,
                                       sbip_error *err);

#endif

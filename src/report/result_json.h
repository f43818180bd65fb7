/* A run's result in full. */
#ifndef SBIP_REPORT_RESULT_JSON_H
#define SBIP_REPORT_RESULT_JSON_H

#include "report/json.h"

json_t *sbip_result_json(const sbip_result *result);

#endif

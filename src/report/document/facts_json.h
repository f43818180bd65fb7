/* A document's facts and columns, each under its dotted key. */
#ifndef SBIP_REPORT_FACTS_JSON_H
#define SBIP_REPORT_FACTS_JSON_H

#include "document/document.h"
#include "report/json.h"

json_t *sbip_facts_json(const sbip_document *document);

#endif

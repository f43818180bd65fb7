/* A hidden file in an output folder with a line for each file that was written there: a checksum and a name.
 * It tells what may be replaced from what the user has made or changed. */
#ifndef SBIP_REPORT_LEDGER_H
#define SBIP_REPORT_LEDGER_H

#include "report/document/draft.h"

/* Adds the new ledger to the draft. Fails if a file of the draft would replace one that is the user's. */
sbip_status sbip_ledger_renew(sbip_draft *draft, sbip_error *err);

#endif

/* A set of files that appears in a folder whole or not at all. They are written to a hidden folder inside it,
 * and moved up once all are there. */
#ifndef SBIP_REPORT_DRAFT_H
#define SBIP_REPORT_DRAFT_H

#include "core/arena.h"
#include "report/output.h"

typedef struct {
    const char *name, *path, *hidden_path;
} sbip_draft_file;

typedef struct {
    sbip_arena arena;
    const char *folder, *hidden;
    size_t count;
    sbip_draft_file *files;
} sbip_draft;

/* Close the draft whatever the outcome. */
sbip_status sbip_draft_open(const char *folder, sbip_draft *draft, sbip_error *err);
/* Adds the file NAME.ENDING. */
sbip_status sbip_draft_write(sbip_draft *draft, const char *name, const char *ending, sbip_writer *write,
                             const void *subject, sbip_error *err);
/* Fails if a file would replace a folder, or an input of the settings, which may be NULL. */
sbip_status sbip_draft_check(const sbip_draft *draft, const sbip_settings *settings, sbip_error *err);
sbip_status sbip_draft_publish(const sbip_draft *draft, sbip_error *err);
/* Removes what was not published. */
void sbip_draft_close(sbip_draft *draft);

#endif

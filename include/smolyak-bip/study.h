/* Experiments on a problem, and pictures of a run. Each gives a document: numbers, tables and figures. */
#ifndef SMOLYAK_BIP_STUDY_H
#define SMOLYAK_BIP_STUDY_H

#include <smolyak-bip/problem.h>

typedef struct sbip_document sbip_document;

/* The studies, from index 0; NULL past the last. */
SBIP_API const sbip_entry *sbip_study_entry(size_t index);

/* `model` is as for sbip_problem_new, and `control` may be NULL. With SBIP_OK the caller owns *document. With
 * SBIP_NOT_CONVERGED it does too, unless the study ended before it had anything to show. Otherwise it is
 * NULL. */
SBIP_API sbip_status sbip_study(const char *name, const sbip_settings *settings, const sbip_model *model,
                                const sbip_control *control, sbip_document **document, sbip_error *err);

/* sbip_run, with a document of its pictures. They take some more solves, which the result counts, and change
 * nothing else in it. The document comes with the result. It points into the result, so free it first.
 * If only the pictures fail, the status is SBIP_FAILED and there is still a result. */
SBIP_API sbip_status sbip_portray(const sbip_problem *problem, const sbip_control *control,
                                  sbip_result **result, sbip_document **document, sbip_error *err);

SBIP_API void sbip_document_free(sbip_document *document);

#endif

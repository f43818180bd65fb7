/* Statuses, error messages and the batch signature. The library never prints and never exits. */
#ifndef SMOLYAK_BIP_STATUS_H
#define SMOLYAK_BIP_STATUS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
#define SBIP_API extern "C" __attribute__((visibility("default")))
#else
#define SBIP_API extern __attribute__((visibility("default")))
#endif

#define SBIP_MAX_DIMENSION 10000

/* The values are the program's exit statuses. */
typedef enum { SBIP_OK, SBIP_FAILED, SBIP_BAD_INPUT, SBIP_NOT_CONVERGED } sbip_status;

/* Holds the cause whenever a call returns another status than SBIP_OK. Every `err` may be NULL. */
typedef struct {
    char message[1024];
} sbip_error;

/* Formats a message into err and returns status. The arguments may include err->message itself. */
SBIP_API sbip_status sbip_fail(sbip_error *err, sbip_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills row i of f (count x outputs) from row i of y (count x dimension). A row's value must not depend on
 * the rest of its batch. */
typedef sbip_status sbip_function(void *user, size_t count, const double *y, double *f, sbip_error *err);

SBIP_API const char *sbip_version(void);

#endif

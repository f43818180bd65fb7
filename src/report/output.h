/* What all reports share: the C locale while they write, and one check of the stream at the end. */
#ifndef SBIP_REPORT_OUTPUT_H
#define SBIP_REPORT_OUTPUT_H

#include <smolyak-bip/report.h>

#include "core/status.h"

/* Need not check its writes. */
typedef void sbip_writer(const void *subject, FILE *stream);

sbip_status sbip_output(sbip_writer *write, const void *subject, FILE *stream, sbip_error *err);
/* The same, with a name for the stream in the message. */
sbip_status sbip_output_as(const char *name, sbip_writer *write, const void *subject, FILE *stream,
                           sbip_error *err);

/* A short piece of text, passed by value. */
typedef struct {
    char text[80];
} sbip_word;

sbip_word sbip_word_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif

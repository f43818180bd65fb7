/* JSON values, built from the inside out. Each call takes over the values that it is given. When memory runs
 * out a value is NULL, and so is all that holds it, so that only the writer has to check. */
#ifndef SBIP_REPORT_JSON_H
#define SBIP_REPORT_JSON_H

#include <jansson.h>

#include "report/output.h"

/* JSON has no NaN and no infinity, so these become null; so does a NULL array. */
json_t *sbip_json_number(double value);
json_t *sbip_json_numbers(size_t count, const double *values);
json_t *sbip_json_count(size_t count);
json_t *sbip_json_text(const char *text);
/* NULL `names` are numbered, as in y1, y2, ... */
json_t *sbip_json_names(size_t count, const char *const *names, char prefix);

json_t *sbip_json_append(json_t *array, json_t *item);

typedef struct {
    const char *key;
    json_t *value;
} sbip_json_member;

/* The members end with a NULL key. */
json_t *sbip_json_object(const sbip_json_member *members);
/* An object with the verdict, the coercivity, the reason and one more member. */
json_t *sbip_json_posedness(const sbip_posedness *posedness, sbip_json_member more);

/* Writes the object on one line, and frees it. */
sbip_status sbip_json_write(json_t *object, FILE *stream, sbip_error *err);

#endif

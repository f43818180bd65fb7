#include "report/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *sbip_json_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *sbip_json_append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

json_t *sbip_json_numbers(size_t count, const double *values) {
    if (!values && count > 0) return json_null();
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) array = sbip_json_append(array, sbip_json_number(values[i]));
    return array;
}

json_t *sbip_json_count(size_t count) { return json_integer((json_int_t)count); }

json_t *sbip_json_text(const char *text) {
    char *plain = strdup(text);
    if (plain) sbip_make_plain(plain);
    json_t *string = json_string(plain);
    free(plain);
    return string;
}

json_t *sbip_json_names(size_t count, const char *const *names, char prefix) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = sbip_json_append(array, names ? sbip_json_text(names[i])
                                              : json_string(sbip_word_of("%c%zu", prefix, i + 1).text));
    return array;
}

json_t *sbip_json_object(const sbip_json_member *members) {
    json_t *object = json_object();
    bool failed = false;
    for (; members->key; members++) failed |= json_object_set_new(object, members->key, members->value) != 0;
    if (!failed) return object;
    json_decref(object);
    return NULL;
}

json_t *sbip_json_posedness(const sbip_posedness *posedness, sbip_json_member more) {
    const bool is_known = posedness->verdict != SBIP_UNPROVEN;
    return sbip_json_object((sbip_json_member[]){
        {"well_posed", is_known ? json_boolean(posedness->verdict == SBIP_WELL_POSED) : json_null()},
        {"coercivity", sbip_json_number(posedness->coercivity)},
        {"reason", sbip_json_text(posedness->reason)},
        more,
        {0},
    });
}

typedef struct {
    const json_t *object;
    bool *is_whole;
} document;

static void dump(const void *subject, FILE *stream) {
    const document *json = subject;
    *json->is_whole = json->object && json_dumpf(json->object, stream, JSON_REAL_PRECISION(17)) == 0;
    if (*json->is_whole) fputc('\n', stream);
}

sbip_status sbip_json_write(json_t *object, FILE *stream, sbip_error *err) {
    bool is_whole = false;
    const sbip_status status = sbip_output(dump, &(document){object, &is_whole}, stream, err);
    json_decref(object);
    if (status != SBIP_OK || is_whole) return status;
    return sbip_fail(err, SBIP_FAILED, "no memory for the result as JSON");
}

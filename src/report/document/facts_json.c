#include "report/document/facts_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_index(const char *step) { return *step == '*' || (*step >= '0' && *step <= '9'); }

/* Puts a value at a dotted key, in which * stands for `item`. Lists are filled in order. */
static bool put(json_t *parent, const char *key, size_t item, json_t *value) {
    const size_t length = strcspn(key, "."), index = *key == '*' ? item : strtoul(key, NULL, 10);
    const char *rest = key[length] ? key + length + 1 : NULL;
    json_t *child = is_index(key) ? json_array_get(parent, index) : json_object_getn(parent, key, length);
    if (!child) {
        child = !rest ? value : is_index(rest) ? json_array() : json_object();
        if ((is_index(key) ? json_array_append_new(parent, child)
                           : json_object_setn_new(parent, key, length, child)) != 0)
            child = NULL;
    }
    return rest ? put(child, rest, item, value) : child != NULL;
}

static json_t *number_as_json(double value, bool is_counted) {
    return is_counted && value >= 0 && value < 0x1p62 ? sbip_json_count((size_t)value)
                                                      : sbip_json_number(value);
}

static json_t *fact_as_json(const sbip_fact *fact) {
    if (fact->kind == SBIP_WORDS) return fact->text ? sbip_json_text(fact->text) : json_null();
    if (fact->kind == SBIP_FLAG && !isnan(fact->number)) return json_boolean(fact->number > 0);
    return number_as_json(fact->number, fact->kind == SBIP_COUNTED);
}

static bool put_column(json_t *root, const sbip_column *column, size_t rows) {
    const bool is_spread = strchr(column->key, '*');
    json_t *array = is_spread ? NULL : json_array();
    bool is_whole = true;
    for (size_t row = 0; row < rows; row++) {
        json_t *value = number_as_json(column->values[row], column->precision == SBIP_WHOLE);
        if (is_spread)
            is_whole &= put(root, column->key, row, value);
        else
            array = sbip_json_append(array, value);
    }
    return is_spread ? is_whole : put(root, column->key, 0, array);
}

json_t *sbip_facts_json(const sbip_document *document) {
    json_t *root = json_object();
    bool is_whole = true;
    for (const sbip_fact *fact = document->facts; fact < document->facts + document->fact_count; fact++)
        if (fact->kind != SBIP_NOTE) is_whole &= put(root, fact->key, 0, fact_as_json(fact));
    for (const sbip_table *table = document->tables; table; table = table->next) {
        if (table->label_key)
            is_whole &= put(root, table->label_key, 0, sbip_json_names(table->rows, table->labels, 'q'));
        for (const sbip_column *column = table->column; column < table->column + table->columns; column++)
            if (column->key) is_whole &= put_column(root, column, table->rows);
    }
    if (!is_whole) json_decref(root);
    return is_whole ? root : NULL;
}

/* Well-posedness and the bounds on truncation. */
#include <math.h>

#include "report/json.h"
#include "report/text.h"

enum { WHOLE_LIST = 16, DIGITS = 4 };

/* A long list is shown at 0, 1, 2, 4, 8, ... terms, and at its end. */
static size_t next_row(size_t kept, size_t terms) {
    return terms <= WHOLE_LIST || kept == 0 || kept == terms - 1 ? kept + 1 : sbip_min(2 * kept, terms - 1);
}

/* Rounds up, so that what is shown is still a bound. */
static sbip_word show_bound(double bound) {
    const double unit = pow(10, floor(log10(bound)) + 1 - DIGITS);
    return sbip_show(isnormal(unit) ? ceil(bound / unit * (1 - 1e-12)) * unit : bound, DIGITS);
}

static void write_truncation(FILE *stream, const sbip_checks *checks) {
    const double *const bounds[] = {checks->truncation.operator_bound, checks->truncation.observations,
                                    checks->hellinger};
    sbip_text_table table;
    sbip_text_headings(&table, (const char *[]){"Terms kept", "operator", "observations", "Hellinger", NULL});
    bool has_bound = false;
    for (size_t kept = 0; kept < checks->terms; kept = next_row(kept, checks->terms)) {
        sbip_word *cell = sbip_text_row(&table, sbip_word_of("%zu", kept));
        for (size_t k = 0; k < SBIP_COUNT(bounds); k++) {
            cell[k] = show_bound(bounds[k][kept]);
            has_bound |= !isnan(bounds[k][kept]);
        }
    }
    if (!has_bound) {
        sbip_text_item(stream, "Truncation", "no bounds are known for this model");
        return;
    }
    sbip_text_item(stream, "Truncation",
                   "proven bounds on the change when only the first of the %zu terms are "
                   "kept; observations are in units of the noise",
                   checks->terms);
    sbip_text_table_write(stream, &table);
    if (isnan(checks->truncation.beyond)) return;
    fputc('\n', stream);
    sbip_text_item(stream, "Beyond", "the terms past %zu would change the operator by an estimated %s",
                   checks->terms, sbip_show(checks->truncation.beyond, 2).text);
}

static void write_text(const void *subject, FILE *stream) {
    const sbip_checks *checks = subject;
    sbip_text_posedness(stream, &checks->posedness);
    if (!isnan(checks->posedness.coercivity))
        sbip_text_item(stream, "Coercivity", "%s", sbip_show(checks->posedness.coercivity, 10).text);
    if (checks->posedness.verdict != SBIP_ILL_POSED) write_truncation(stream, checks);
}

static json_t *as_json(const sbip_checks *checks) {
    json_t *truncation = sbip_json_object((sbip_json_member[]){
        {"operator", sbip_json_numbers(checks->terms, checks->truncation.operator_bound)},
        {"observations", sbip_json_numbers(checks->terms, checks->truncation.observations)},
        {"hellinger", sbip_json_numbers(checks->terms, checks->hellinger)},
        {"radius", sbip_json_number(checks->truncation.radius)},
        {"beyond", sbip_json_number(checks->truncation.beyond)},
        {0},
    });
    return sbip_json_posedness(&checks->posedness, (sbip_json_member){"truncation", truncation});
}

sbip_status sbip_checks_write(const sbip_checks *checks, sbip_format format, FILE *stream, sbip_error *err) {
    if (format == SBIP_JSON) return sbip_json_write(as_json(checks), stream, err);
    return sbip_output(write_text, checks, stream, err);
}

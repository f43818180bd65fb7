/* One solve of the model. */
#include <math.h>

#include "report/json.h"
#include "report/text.h"

enum { WHOLE_LIST = 16, SELECTION = 6, DIGITS = 12 };

typedef struct {
    const char *heading;
    char prefix;
    size_t count;
    const char *const *names;
    const double *values;
} list;

static void write_list(FILE *stream, list all) {
    if (all.count == 0) return;
    const size_t rows = all.count <= WHOLE_LIST ? all.count : SELECTION;
    sbip_text_table table;
    sbip_text_headings(&table, (const char *[]){all.heading, "value", NULL});
    for (size_t i = 0; i < rows; i++)
        *sbip_text_row(&table, sbip_text_name(all.names, all.prefix, i)) = sbip_show(all.values[i], DIGITS);
    sbip_text_table_write(stream, &table);
    if (rows == all.count) return;
    double least = INFINITY, most = -INFINITY;
    for (size_t i = rows; i < all.count; i++) {
        least = fmin(least, all.values[i]);
        most = fmax(most, all.values[i]);
    }
    fprintf(stream, "(%s more, from %g to %g; --json gives all)\n", sbip_show_count(all.count - rows).text,
            least, most);
}

static void write_text(const void *subject, FILE *stream) {
    const sbip_solution *solution = subject;
    sbip_text_item(stream, "Potential", "%s", sbip_show(solution->potential, DIGITS).text);
    write_list(stream,
               (list){"Parameter", 'y', solution->parameters, solution->parameter_names, solution->y});
    write_list(stream, (list){"Observation", 'g', solution->observations, NULL, solution->g});
    write_list(stream, (list){"QoI", 'q', solution->qois, solution->qoi_names, solution->qoi});
}

static json_t *as_json(const sbip_solution *solution) {
    return sbip_json_object((sbip_json_member[]){
        {"parameter_names", sbip_json_names(solution->parameters, solution->parameter_names, 'y')},
        {"parameters", sbip_json_numbers(solution->parameters, solution->y)},
        {"observations", sbip_json_numbers(solution->observations, solution->g)},
        {"qoi_names", sbip_json_names(solution->qois, solution->qoi_names, 'q')},
        {"qoi", sbip_json_numbers(solution->qois, solution->qoi)},
        {"potential", sbip_json_number(solution->potential)},
        {0},
    });
}

sbip_status sbip_solution_write(const sbip_solution *solution, sbip_format format, FILE *stream,
                                sbip_error *err) {
    if (format == SBIP_JSON) return sbip_json_write(as_json(solution), stream, err);
    return sbip_output(write_text, solution, stream, err);
}

#include "document/document.h"

#include <math.h>
#include <stdarg.h>

sbip_status sbip_document_new(const char *title, sbip_document **document, sbip_error *err) {
    sbip_arena arena = {0};
    SBIP_TAKE(&arena, *document, 1);
    SBIP_TRY(sbip_arena_check(&arena, "a report", err));
    **document = (sbip_document){.arena = arena, .title = title};
    return SBIP_OK;
}

void sbip_document_free(sbip_document *document) {
    if (document) sbip_arena_free(&document->arena);
}

const char *sbip_say(sbip_document *document, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = sbip_print_list(&document->arena, format, arguments);
    va_end(arguments);
    return text ? text : "";
}

static void add_fact(sbip_document *document, sbip_fact fact) {
    SBIP_RESERVE(&document->arena, document->facts, document->fact_count + 1);
    if (!(document->arena.refused > 0)) document->facts[document->fact_count++] = fact;
}

void sbip_add_value(sbip_document *document, sbip_fact_kind kind, const char *key, double number) {
    add_fact(document, (sbip_fact){kind, key, NULL, number});
}

void sbip_add_text(sbip_document *document, sbip_fact_kind kind, const char *key, const char *text) {
    add_fact(document, (sbip_fact){kind, key, text, NAN});
}

double *sbip_add_column(sbip_document *document, sbip_table *table, const char *heading) {
    double *values = sbip_take(&document->arena, table->rows, sizeof *values);
    SBIP_RESERVE(&document->arena, table->column, table->columns + 1);
    if (document->arena.refused > 0) return NULL;
    for (size_t i = 0; i < table->rows; i++) values[i] = NAN;
    table->column[table->columns++] = (sbip_column){.heading = heading, .values = values};
    return values;
}

sbip_status sbip_add_table(sbip_document *document, const char *name, const char *title, size_t rows,
                           const sbip_column_request *requests, sbip_table **table, sbip_error *err) {
    sbip_table *fresh = sbip_take(&document->arena, 1, sizeof *fresh), **end = &document->tables;
    SBIP_TRY(sbip_arena_check(&document->arena, "a table", err));
    *fresh = (sbip_table){.name = name, .title = title, .rows = rows};
    for (const sbip_column_request *request = requests; request && request->heading; request++) {
        double *values = sbip_add_column(document, fresh, request->heading);
        SBIP_TRY(sbip_arena_check(&document->arena, "a table", err));
        fresh->column[fresh->columns - 1].key = request->key;
        fresh->column[fresh->columns - 1].precision = request->precision;
        *request->values = values;
    }
    while (*end) end = &(*end)->next;
    *end = fresh;
    if (table) *table = fresh;
    return SBIP_OK;
}

void sbip_label_rows(sbip_document *document, sbip_table *table, const char *key, const char *const *names) {
    table->label_key = key;
    SBIP_TAKE(&document->arena, table->labels, table->rows);
    for (size_t i = 0; table->labels && i < table->rows; i++)
        table->labels[i] = names ? sbip_say(document, "%s", names[i]) : sbip_say(document, "q%zu", i + 1);
}

sbip_figure *sbip_add_figure(sbip_document *document, const char *name, const char *caption) {
    sbip_figure **end = &document->figures;
    while (*end) end = &(*end)->next;
    if (!SBIP_TAKE(&document->arena, *end, 1)) return NULL;
    (*end)->name = name;
    (*end)->caption = caption;
    return *end;
}

sbip_panel *sbip_add_panel(sbip_figure *figure, const char *title, const char *x_label, const char *y_label) {
    if (!figure || figure->count == SBIP_MAX_PANELS) return NULL;
    figure->panels[figure->count] = (sbip_panel){.title = title, .x_label = x_label, .y_label = y_label};
    return &figure->panels[figure->count++];
}

sbip_panel *sbip_add_log_panel(sbip_figure *figure, const char *title, const char *x_label,
                               const char *y_label) {
    sbip_panel *panel = sbip_add_panel(figure, title, x_label, y_label);
    if (panel) panel->log_x = panel->log_y = true;
    return panel;
}

void sbip_add_curve(sbip_panel *panel, sbip_curve curve) {
    if (panel && panel->count < SBIP_MAX_CURVES) panel->curves[panel->count++] = curve;
}

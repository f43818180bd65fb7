/* A document as a folder of files. */
#include <stdlib.h>

#include "report/document/draft.h"
#include "report/document/draw.h"
#include "report/document/formats.h"
#include "report/document/ledger.h"

typedef struct {
    sbip_draft draft;
    const sbip_document *document;
    sbip_status drawing; /* a failure of gnuplot's costs only the images */
    sbip_error drawing_fault;
    size_t undrawn;
} saving;

/* The files that every document becomes. */
enum { JSON_RESULT, TEXT_RESULT, REPORT };
static const struct {
    const char *name, *ending;
} fixed_files[] = {
    [JSON_RESULT] = {"result", "json"}, [TEXT_RESULT] = {"result", "txt"}, [REPORT] = {"report", "html"}};

static sbip_status save_fixed(sbip_draft *draft, size_t file, sbip_writer *write, const void *subject,
                              sbip_error *err) {
    return sbip_draft_write(draft, fixed_files[file].name, fixed_files[file].ending, write, subject, err);
}

static void write_verbatim(const void *text, FILE *stream) { fputs(text, stream); }

/* The caller frees *text. */
static sbip_status save_summary(saving *s, sbip_format format, char **text, sbip_error *err) {
    size_t size = 0;
    FILE *stream = open_memstream(text, &size);
    const sbip_status status = stream ? sbip_document_write(s->document, format, stream, err) : SBIP_OK;
    if (!stream || fclose(stream) != 0) return sbip_fail(err, SBIP_FAILED, "no memory to write the result");
    SBIP_TRY(status);
    return save_fixed(&s->draft, format == SBIP_JSON ? JSON_RESULT : TEXT_RESULT, write_verbatim, *text, err);
}

static sbip_status save_tables(saving *s, sbip_error *err) {
    const sbip_document *document = s->document;
    for (const sbip_table *table = document->tables; table; table = table->next)
        SBIP_TRY(sbip_draft_write(&s->draft, table->name, "csv", sbip_write_csv, table, err));
    if (!document->fields || document->cells.dimension < 2) return SBIP_OK;
    return sbip_draft_write(&s->draft, "fields", "vtk", sbip_write_vtk, document, err);
}

static sbip_status save_figure(saving *s, const sbip_figure *figure, const char **image, sbip_error *err) {
    sbip_draft *draft = &s->draft;
    const sbip_illustration illustration = {s->document, figure};
    if (!sbip_figure_has_points(illustration)) return SBIP_OK;
    SBIP_TRY(sbip_draft_write(draft, figure->name, "gp", sbip_write_gnuplot, &illustration, err));
    if (sbip_draw(draft->hidden, draft->files[draft->count - 1].name, &draft->arena, image,
                  &s->drawing_fault) != SBIP_OK)
        s->drawing = SBIP_FAILED;
    s->undrawn += !*image;
    return *image ? sbip_draft_write(draft, figure->name, "svg", write_verbatim, *image, err) : SBIP_OK;
}

static sbip_status save_report(saving *s, const char *summary, sbip_error *err) {
    sbip_draft *draft = &s->draft;
    size_t count = 0;
    for (const sbip_figure *figure = s->document->figures; figure; figure = figure->next) count++;
    const char **images = sbip_take(&draft->arena, count, sizeof *images), **image = images;
    SBIP_TRY(sbip_arena_check(&draft->arena, "the output", err));
    for (const sbip_figure *figure = s->document->figures; figure; figure = figure->next)
        SBIP_TRY(save_figure(s, figure, image++, err));
    const sbip_page page = {s->document, summary, images, draft};
    return save_fixed(draft, REPORT, sbip_write_html, &page, err);
}

static sbip_status check_way(sbip_draft *draft, const sbip_settings *settings, sbip_error *err) {
    SBIP_TRY(sbip_draft_check(draft, settings, err));
    return sbip_ledger_renew(draft, err);
}

/* A rehearsal, with empty files that are never published. */
sbip_status sbip_folder_prepare(const sbip_settings *settings, const char *folder, sbip_error *err) {
    sbip_draft draft;
    sbip_status status = sbip_draft_open(folder, &draft, err);
    for (size_t i = 0; status == SBIP_OK && i < SBIP_COUNT(fixed_files); i++)
        status = save_fixed(&draft, i, write_verbatim, "", err);
    if (status == SBIP_OK) status = check_way(&draft, settings, err);
    sbip_draft_close(&draft);
    return status;
}

sbip_status sbip_document_save(const sbip_document *document, const sbip_settings *settings,
                               const char *folder, size_t *undrawn, sbip_error *err) {
    saving s = {.document = document};
    char *json = NULL, *text = NULL;
    sbip_status status = sbip_draft_open(folder, &s.draft, err);
    if (status == SBIP_OK) status = save_summary(&s, SBIP_JSON, &json, err);
    if (status == SBIP_OK) status = save_summary(&s, SBIP_TEXT, &text, err);
    if (status == SBIP_OK) status = save_tables(&s, err);
    if (status == SBIP_OK) status = save_report(&s, text, err);
    if (status == SBIP_OK) status = check_way(&s.draft, settings, err);
    if (status == SBIP_OK) status = sbip_draft_publish(&s.draft, err);
    if (status == SBIP_OK && s.drawing != SBIP_OK)
        status = sbip_fail(err, s.drawing, "%s", s.drawing_fault.message);
    if (undrawn) *undrawn = s.undrawn;
    free(json);
    free(text);
    sbip_draft_close(&s.draft);
    return status;
}

/* Results as text or JSON. The output is the same in every locale. Each call flushes its stream, and gives
 * SBIP_FAILED with the cause if the stream cannot take it all. */
#ifndef SMOLYAK_BIP_REPORT_H
#define SMOLYAK_BIP_REPORT_H

#include <smolyak-bip/problem.h>
#include <smolyak-bip/quadrature.h>
#include <smolyak-bip/study.h>
#include <stdio.h>

/* Text is a summary for people. JSON is one object on one line, with every value in full. */
typedef enum { SBIP_TEXT, SBIP_JSON } sbip_format;

SBIP_API sbip_status sbip_result_write(const sbip_result *result, sbip_format format, FILE *stream,
                                       sbip_error *err);
SBIP_API sbip_status sbip_solution_write(const sbip_solution *solution, sbip_format format, FILE *stream,
                                         sbip_error *err);
SBIP_API sbip_status sbip_checks_write(const sbip_checks *checks, sbip_format format, FILE *stream,
                                       sbip_error *err);

SBIP_API sbip_status sbip_document_write(const sbip_document *document, sbip_format format, FILE *stream,
                                         sbip_error *err);

/* Writes result.json, result.txt, CSV tables, gnuplot scripts, report.html and any VTK file into a folder,
 * and the SVG figures if gnuplot is on the PATH. None of them appears if one cannot be written, or would
 * replace a file that is not as an earlier call left it, or one that `settings` name; they may be NULL.
 * `undrawn`, which may be NULL too, gets the number of figures that have no SVG. */
SBIP_API sbip_status sbip_document_save(const sbip_document *document, const sbip_settings *settings,
                                        const char *folder, size_t *undrawn, sbip_error *err);
/* For use before the work: makes the folder, and fails as sbip_document_save would if it cannot be written
 * to, or if a file is in the way of result.json, result.txt or report.html. */
SBIP_API sbip_status sbip_folder_prepare(const sbip_settings *settings, const char *folder, sbip_error *err);

/* Every node and weight of a grid that was made with this `dimension`. The text is CSV. */
SBIP_API sbip_status sbip_grid_write(const sbip_grid *grid, size_t dimension, sbip_format format,
                                     FILE *stream, sbip_error *err);
/* The number of nodes and the sum of the weights. */
SBIP_API sbip_status sbip_grid_write_summary(const sbip_grid *grid, sbip_format format, FILE *stream,
                                             sbip_error *err);

/* The model types, methods, rules and studies. */
SBIP_API sbip_status sbip_registries_write(sbip_format format, FILE *stream, sbip_error *err);

/* Makes text fit to show, in place: control characters and bytes that are not UTF-8 give way to '?', and
 * line breaks and tabs to spaces. A message may quote whatever a file holds. */
SBIP_API void sbip_make_plain(char *text);

#endif

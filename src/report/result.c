/* A run's result on one screen. */
#include <math.h>

#include "report/result_json.h"
#include "report/text.h"

/* A list is shown whole up to WHOLE_LIST rows, and beyond that as a SELECTION. */
enum { WHOLE_LIST = 10, SELECTION = 8 };
static const double UNLIKELY_MISFIT = 1e-3;

static double entry(const double *values, size_t index) { return values ? values[index] : NAN; }

/* A run that ends very early has none. */
static bool has_values(const sbip_summary *summary) {
    for (size_t i = 0; i < summary->count; i++)
        if (!isnan(entry(summary->mean, i))) return true;
    return false;
}

static size_t rows_for(size_t count) { return count <= WHOLE_LIST ? count : SELECTION; }

static void write_status(FILE *stream, const sbip_result *result) {
    const sbip_word error = sbip_show_error(result->error);
    const sbip_word estimate = isfinite(result->error) ? sbip_word_of("estimated error %s", error.text)
                                                       : sbip_word_of("error unknown");
    if (result->outcome == SBIP_FIXED && result->is_approximation)
        sbip_text_item(stream, "Status",
                       "AN APPROXIMATION by a normal distribution, with no control of its error");
    else if (result->outcome == SBIP_FIXED && result->diagnostics.samples)
        sbip_text_item(stream, "Status", "a given number of samples: %s", estimate.text);
    else if (result->outcome == SBIP_FIXED)
        sbip_text_item(stream, "Status", "fixed grid, with no control of its error");
    else
        sbip_text_item(stream, "Status", "%s: %s, tolerance %g",
                       result->outcome == SBIP_CONVERGED ? "converged" : "NOT CONVERGED", estimate.text,
                       result->tolerance);
    if (*result->advice) sbip_text_item(stream, "Advice", "%s", result->advice);
    sbip_text_item(stream, "Method", "%s%s%s", result->method, *result->route ? ": " : "", result->route);
}

static void write_evidence(FILE *stream, const sbip_result *result) {
    if (!result->has_data || isnan(result->log_evidence)) {
        sbip_text_item(stream, "Evidence", "%s",
                       result->has_data ? "unknown" : "1: there are no data, so the moments are the prior's");
        return;
    }
    const double error = result->log_evidence_error;
    const sbip_word margin =
        isnan(error) ? (sbip_word){""} : sbip_word_of(" +- %s", sbip_show_error(error).text);
    sbip_text_item(stream, "Evidence", "Z = %s, log Z = %s%s",
                   sbip_show_exp(result->log_evidence, error).text,
                   sbip_show_within(result->log_evidence, error).text, margin.text);
    sbip_text_item(stream, "", "log marginal likelihood = %s",
                   sbip_show_within(result->log_marginal_likelihood, error).text);
}

/* Fills a row's mean, error and std, and gives the cells after them. */
static sbip_word *add_moments(sbip_text_table *table, sbip_word name, const sbip_summary *summary, size_t i) {
    sbip_word *cell = sbip_text_row(table, name);
    const double std = entry(summary->std, i), std_error = entry(summary->std_error, i);
    *cell++ = sbip_show_within(entry(summary->mean, i), entry(summary->error, i));
    *cell++ = sbip_show_error(entry(summary->error, i));
    /* A spread is of use to between two and six digits. */
    *cell++ = sbip_show_within(std, fmin(fmax(std_error, 1e-4 * std), std));
    return cell;
}

/* Near 0 where the data pin a parameter down, and near 1 where they say nothing of it. */
static double spread_ratio(const sbip_result *result, size_t j) {
    return entry(result->parameters.std, j) / entry(result->prior_std, j);
}

/* Keeps the `count` parameters with the least ratios, in their own order. */
static void select_informed(const sbip_result *result, size_t count, size_t *chosen) {
    for (size_t j = 0; j < count; j++) chosen[j] = j;
    for (size_t j = count; result->has_data && j < result->parameters.count; j++) {
        size_t worst = 0;
        for (size_t k = 1; k < count; k++)
            if (spread_ratio(result, chosen[k]) >= spread_ratio(result, chosen[worst])) worst = k;
        if (!(spread_ratio(result, j) < spread_ratio(result, chosen[worst]))) continue;
        for (size_t k = worst; k + 1 < count; k++) chosen[k] = chosen[k + 1];
        chosen[count - 1] = j;
    }
}

static void write_parameters(FILE *stream, const sbip_result *result) {
    const sbip_summary *summary = &result->parameters;
    const size_t rows = rows_for(summary->count);
    size_t chosen[WHOLE_LIST] = {0};
    select_informed(result, rows, chosen);
    sbip_text_table table;
    sbip_text_headings(&table, (const char *[]){"Parameter", "mean", "error", "std", "std/prior", "MAP",
                                                "band from", "to", NULL});
    for (size_t k = 0; k < rows; k++) {
        const size_t j = chosen[k];
        sbip_word *cell = add_moments(&table, sbip_text_name(summary->names, 'y', j), summary, j);
        const double ratio = result->has_data ? spread_ratio(result, j) : NAN;
        cell[0] = sbip_show_within(ratio, ratio);
        cell[1] = sbip_show_within(result->has_data ? entry(result->map, j) : NAN,
                                   fmax(entry(summary->error, j), 1e-3 * entry(summary->std, j)));
        /* A quantile of the draws is good to about a tenth of a deviation. */
        for (size_t end = 0; end < 2; end++)
            cell[2 + end] =
                sbip_show_within(entry(result->band, end * summary->count + j), entry(summary->std, j) / 10);
    }
    sbip_text_table_write(stream, &table);
    if (rows < summary->count)
        fprintf(stream, "(%s more%s; --json gives all)\n", sbip_show_count(summary->count - rows).text,
                result->has_data ? ", which the data narrow less" : "");
}

/* The place of the largest of sign * values. */
static size_t extreme(size_t count, const double *values, double sign) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (sign * entry(values, i) > sign * entry(values, best)) best = i;
    return best;
}

static void write_qoi(FILE *stream, const sbip_result *result) {
    const sbip_summary *qoi = &result->qoi;
    const bool summarise = result->qoi_is_field && qoi->count > WHOLE_LIST;
    const size_t rows = summarise ? 0 : rows_for(qoi->count);
    sbip_text_table table;
    sbip_text_headings(&table,
                       (const char *[]){summarise ? "QoI field" : "QoI", "mean", "error", "std", NULL});
    for (size_t i = 0; i < rows; i++) add_moments(&table, sbip_text_name(qoi->names, 'q', i), qoi, i);
    if (summarise) {
        add_moments(&table, sbip_word_of("lowest"), qoi, extreme(qoi->count, qoi->mean, -1));
        add_moments(&table, sbip_word_of("highest"), qoi, extreme(qoi->count, qoi->mean, 1));
        add_moments(&table, sbip_word_of("least sure"), qoi, extreme(qoi->count, qoi->std, 1));
    }
    sbip_text_table_write(stream, &table);
    if (rows < qoi->count)
        fprintf(stream, "(%s%s %s; --json gives all)\n", summarise ? "of " : "",
                sbip_show_count(qoi->count - rows).text, summarise ? "values" : "more");
}

static void write_misfit(FILE *stream, const sbip_result *result) {
    if (!result->has_data || isnan(result->misfit)) return;
    sbip_text_item(stream, "Misfit", "chi^2 = %s at best, where noise alone gives about %.0f",
                   sbip_show(round(100 * result->misfit) / 100, 4).text, result->misfit_expected);
    if (!(result->misfit_probability < UNLIKELY_MISFIT)) return;
    sbip_text_item(stream, "WARNING",
                   "the model does not fit the data: the chance that noise explains this misfit is %s. Check "
                   "the noise level, the prior's ranges and the model before you rely on the posterior.",
                   result->misfit_probability > 1e-300 ? sbip_show(result->misfit_probability, 2).text
                                                       : "nil");
}

static void write_diagnostics(FILE *stream, const sbip_diagnostics *found) {
    if (!found->samples) return;
    const sbip_word chains = sbip_word_of("; R-hat %s, acceptance %s", sbip_show(found->max_rhat, 4).text,
                                          sbip_show(found->acceptance_rate, 2).text);
    sbip_text_item(stream, "Samples", "%s, with an effective size of %s%s. The errors are %s standard errors",
                   sbip_show_count(found->samples).text,
                   sbip_show_count((size_t)fmin(fmax(found->min_ess, 0), 1e15)).text,
                   isnan(found->acceptance_rate) ? "" : chains.text, sbip_show(found->coverage, 2).text);
}

static sbip_word counted(size_t count, const char *noun) {
    return sbip_word_of("%s %s%s", sbip_show_count(count).text, noun, count == 1 ? "" : "s");
}

static void write_text(const void *subject, FILE *stream) {
    const sbip_result *result = subject;
    write_status(stream, result);
    write_evidence(stream, result);
    if (has_values(&result->parameters) || result->map) write_parameters(stream, result);
    if (has_values(&result->qoi)) write_qoi(stream, result);
    fputc('\n', stream);
    sbip_text_posedness(stream, &result->posedness);
    write_misfit(stream, result);
    write_diagnostics(stream, &result->diagnostics);
    const sbip_word reused = sbip_word_of(" (and %s reused)", sbip_show_count(result->reused).text);
    sbip_text_item(stream, "Work", "%s%s, %s of the integrand", counted(result->solves, "model solve").text,
                   result->reused ? reused.text : "", counted(result->evaluations, "evaluation").text);
}

sbip_status sbip_result_write(const sbip_result *result, sbip_format format, FILE *stream, sbip_error *err) {
    if (format == SBIP_JSON) return sbip_json_write(sbip_result_json(result), stream, err);
    return sbip_output(write_text, result, stream, err);
}

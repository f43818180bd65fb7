#include "problems/reduced/projection.h"

#include <cblas.h>
#include <string.h>

#include "core/parallel.h"

/* New vectors pass through a term a panel at a time, and meet the basis a chunk of rows at a time. */
enum { PANEL = 24, CHUNK = 256 };

/* ---- Memory ---- */

/* Gives `series` room for `capacity` values wherever `like` has a term. */
static sbip_status allocate_like(const sbip_series *like, size_t capacity, sbip_arena *arena,
                                 sbip_series *series, sbip_error *err) {
    SBIP_TRY(sbip_series_init(capacity, like->terms, arena, series, err));
    for (size_t j = 0; j < like->terms; j++)
        if (like->term[j].count > 0) SBIP_TAKE(arena, series->term[j].value, capacity);
    return sbip_arena_check(arena, "the reduced matrices", err);
}

static void resize(sbip_series *series, size_t size) {
    series->size = size;
    series->stored = 0;
    for (size_t j = 0; j < series->terms; j++) {
        series->term[j].count = series->term[j].value ? size : 0;
        series->stored += series->term[j].count;
    }
}

static void set_size(sbip_projection *p, size_t size) {
    p->size = size;
    resize(&p->matrix, sbip_shell_column(p, size));
    resize(&p->sketch, SBIP_PROBE_ROWS * size);
    resize(&p->rhs, SBIP_PROBE_ROWS + size);
}

static size_t count_tiles(const sbip_projection *p) {
    return sbip_shares(p->outputs->weights.rows, SBIP_LANES);
}

sbip_status sbip_projection_allocate(sbip_projection *projection, sbip_arena *arena, sbip_error *err) {
    sbip_projection *p = projection;
    SBIP_TAKE(arena, p->readout, count_tiles(p) * p->capacity);
    SBIP_TRY(allocate_like(&p->affine->matrix, sbip_shell_column(p, p->capacity), arena, &p->matrix, err));
    SBIP_TRY(allocate_like(&p->affine->matrix, SBIP_PROBE_ROWS * p->capacity, arena, &p->sketch, err));
    SBIP_TRY(allocate_like(&p->affine->rhs, SBIP_PROBE_ROWS + p->capacity, arena, &p->rhs, err));
    set_size(p, 0);
    return SBIP_OK;
}

/* ---- One term against one panel N of new vectors ---- */

typedef double panel_row[PANEL];

/* A thread's memory. Between products, `image` and `touched` are zero. */
typedef struct {
    panel_row *image; /* A_j N */
    bool *touched;    /* the rows of the image that the term reaches */
    panel_row *chunk;
    double *gathered;  /* a chunk's rows of the probes and the basis */
    panel_row *tested; /* (S; V^T) A_j N */
} bench;

typedef struct {
    sbip_projection *projection;
    const sbip_basis *basis;
    size_t first, end; /* the vectors of the panel */
    panel_row *panel;
    bench *benches;
} update;

/* The tasks number the terms from 0, and then the mean. */
static sbip_term term_or_mean(const sbip_series *series, size_t j) {
    return j < series->terms ? series->term[j] : (sbip_term){.count = series->size, .value = series->mean};
}

SBIP_INLINE void add_entry(const bench *b, size_t row, double value, const double *restrict source) {
    double *restrict target = b->image[row];
#pragma omp simd
    for (size_t c = 0; c < PANEL; c++) target[c] += value * source[c];
    b->touched[row] = true;
}

SBIP_KERNEL static void multiply(const update *u, const sbip_term *term, bool transposed, const bench *b) {
    const sbip_pattern *pattern = u->projection->affine->pattern;
    for (size_t t = 0; t < term->count; t++) {
        const size_t e = sbip_term_index(term, t), i = pattern->row[e], k = pattern->column[e];
        if (!transposed) add_entry(b, i, term->value[t], u->panel[k]);
        if (transposed || sbip_pattern_mirrors(pattern, e)) add_entry(b, k, term->value[t], u->panel[i]);
    }
}

/* Adds the share of some rows of the image to `tested`, and clears them. */
static void test_rows(const update *u, size_t count, const size_t *rows, const bench *b) {
    const size_t n = u->basis->length, tests = SBIP_PROBE_ROWS + u->end;
    const bool adjacent = rows[count - 1] - rows[0] == count - 1;
    for (size_t r = 0; r < count; r++) {
        memcpy(b->chunk[r], b->image[rows[r]], sizeof(panel_row));
        memset(b->image[rows[r]], 0, sizeof(panel_row));
        b->touched[rows[r]] = false;
    }
    for (size_t k = 0; k < tests && !adjacent; k++)
        for (size_t r = 0; r < count; r++) b->gathered[k * CHUNK + r] = u->basis->probes[k * n + rows[r]];
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, (int)(u->end - u->first), (int)tests, (int)count,
                1, *b->chunk, PANEL, adjacent ? u->basis->probes + rows[0] : b->gathered,
                adjacent ? (int)n : CHUNK, 1, *b->tested, PANEL);
}

static void test_product(const update *u, const sbip_term *term, bool transposed, const bench *b) {
    size_t rows[CHUNK], count = 0;
    multiply(u, term, transposed, b);
    memset(b->tested, 0, (SBIP_PROBE_ROWS + u->end) * sizeof *b->tested);
    for (size_t i = 0; i < u->basis->length; i++) {
        if (b->touched[i]) rows[count++] = i;
        if (count == CHUNK || (count > 0 && i + 1 == u->basis->length)) {
            test_rows(u, count, rows, b);
            count = 0;
        }
    }
}

static void copy_tests(const bench *b, size_t column, size_t first, size_t count, double *to) {
    for (size_t i = 0; i < count; i++) to[i] = b->tested[first + i][column];
}

static sbip_status project_matrix(void *context, size_t task, sbip_error *err) {
    (void)err;
    const update *u = context;
    const sbip_projection *p = u->projection;
    const bench *b = &u->benches[sbip_worker()];
    const size_t j = p->matrix.terms - task; /* the mean is the longest task, so it goes first */
    const sbip_term term = term_or_mean(&p->affine->matrix, j);
    double *shells = term_or_mean(&p->matrix, j).value, *sketch = term_or_mean(&p->sketch, j).value;
    if (term.count == 0) return SBIP_OK;
    test_product(u, &term, false, b);
    for (size_t k = u->first; k < u->end; k++) {
        copy_tests(b, k - u->first, 0, SBIP_PROBE_ROWS, sketch + k * SBIP_PROBE_ROWS);
        copy_tests(b, k - u->first, SBIP_PROBE_ROWS, k + 1, shells + sbip_shell_column(p, k));
    }
    if (p->affine->pattern->symmetric) return SBIP_OK;
    test_product(u, &term, true, b);
    for (size_t k = u->first; k < u->end; k++)
        copy_tests(b, k - u->first, SBIP_PROBE_ROWS, k, shells + sbip_shell_row(p, k));
    return SBIP_OK;
}

/* ---- The update ---- */

/* Projects the right-hand side and the outputs on a new vector, or the former on a probe. */
static sbip_status project_vectors(void *context, size_t task, sbip_error *err) {
    (void)err;
    const update *u = context;
    const sbip_projection *p = u->projection;
    const size_t test = SBIP_PROBE_ROWS + u->basis->size - 1 - task;
    const double *v = u->basis->probes + test * u->basis->length;
    for (size_t j = 0; j <= p->rhs.terms; j++) {
        const sbip_term term = term_or_mean(&p->affine->rhs, j);
        double sum = 0;
        for (size_t t = 0; t < term.count; t++) sum += term.value[t] * v[sbip_term_index(&term, t)];
        if (term.count > 0) term_or_mean(&p->rhs, j).value[test] = sum;
    }
    for (size_t i = 0; test >= SBIP_PROBE_ROWS && i < p->outputs->weights.rows; i++)
        p->readout[i / SBIP_LANES * p->capacity + test - SBIP_PROBE_ROWS][i % SBIP_LANES] =
            sbip_output_of(p->outputs, i, v);
    return SBIP_OK;
}

static sbip_status project_matrices(update *u, size_t threads, sbip_arena *scratch, sbip_error *err) {
    const sbip_basis *basis = u->basis;
    const size_t n = basis->length, tests = SBIP_PROBE_ROWS + basis->size;
    const size_t benches = sbip_max(threads, sbip_worker() + 1);
    SBIP_TAKE(scratch, u->panel, n);
    SBIP_TAKE(scratch, u->benches, benches);
    for (size_t t = 0; u->benches && t < benches; t++) {
        bench *b = &u->benches[t];
        SBIP_TAKE(scratch, b->image, n);
        SBIP_TAKE(scratch, b->touched, n);
        SBIP_TAKE(scratch, b->chunk, CHUNK);
        SBIP_TAKE(scratch, b->gathered, tests * CHUNK);
        SBIP_TAKE(scratch, b->tested, tests);
    }
    SBIP_TRY(sbip_arena_check(scratch, "the reduced matrices", err));
    for (u->first = u->projection->size; u->first < basis->size; u->first = u->end) {
        u->end = sbip_min(u->first + PANEL, basis->size);
        for (size_t i = 0; i < n; i++)
            for (size_t k = u->first; k < u->end; k++) u->panel[i][k - u->first] = basis->vectors[k * n + i];
        SBIP_TRY(sbip_parallel(threads, u->projection->matrix.terms + 1, project_matrix, u, err));
    }
    return SBIP_OK;
}

sbip_status sbip_projection_update(sbip_projection *projection, const sbip_basis *basis, size_t threads,
                                   sbip_error *err) {
    update u = {.projection = projection, .basis = basis};
    const size_t tests = basis->size - projection->size + (projection->size == 0 ? SBIP_PROBE_ROWS : 0);
    SBIP_TRY(sbip_parallel(threads, tests, project_vectors, &u, err));
    sbip_arena scratch = {0};
    const sbip_status status =
        project_matrices(&u, sbip_min(threads, projection->matrix.terms + 1), &scratch, err);
    sbip_arena_free(&scratch);
    if (status == SBIP_OK) set_size(projection, basis->size);
    return status;
}

double sbip_projection_cost(const sbip_projection *projection, size_t count) {
    const sbip_pattern *pattern = projection->affine->pattern;
    const double entries = (double)(pattern->entries + projection->affine->matrix.stored);
    const double rows = entries * (double)pattern->size / (double)pattern->entries;
    const double tests = (double)(SBIP_PROBE_ROWS + projection->size + count);
    const double products = 0.2 * entries + 0.07 * rows * tests;
    return (double)count *
           ((pattern->symmetric ? 1 : 2) * products + 3 * (double)projection->outputs->weights.rows);
}

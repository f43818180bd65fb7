/* After the parts, the scratch holds det F and the new tensor at the Gauss points, and the nodes'
 * displacements. */
#include "problems/diffusion/displacement.h"

#include <string.h>

#include "problems/operator/width.h"

sbip_status sbip_displacement_read(sbip_node node, sbip_arena *arena, sbip_diffusion *model,
                                   sbip_error *err) {
    if (!sbip_node_exists(node)) return SBIP_OK;
    const sbip_parameters *box = &model->system.box;
    const size_t n = model->space.mesh.dimension;
    if (sbip_list_size(node) != n || sbip_node_kind_of(node) == SBIP_MAP)
        return sbip_node_fail(node, err, "expected a formula for each of %zu direction%s", n,
                              n == 1 ? "" : "s");
    const char **names = sbip_take(arena, n + box->count, sizeof *names);
    SBIP_TRY(sbip_arena_check(arena, "the displacement", err));
    for (size_t i = 0; i < n + box->count; i++)
        names[i] = i < n ? model->space.mesh.variables[i] : box->names[i - n];
    SBIP_TRY(sbip_formulas_init(n + box->count, names, arena, &model->displacement, err));
    return sbip_formulas_add_list(&model->displacement, node, err);
}

size_t sbip_displacement_scratch(const sbip_diffusion *model) {
    const sbip_space *space = &model->space;
    return sbip_shares((1 + space->element.components) * space->points + space->nodes * space->mesh.dimension,
                       SBIP_LANES) *
           SBIP_LANES;
}

double sbip_displacement_cost(const sbip_diffusion *model) {
    const sbip_space *space = &model->space;
    return model->displacement.cost * (double)space->nodes +
           4 * (double)(space->points * space->element.components);
}

sbip_status sbip_displacement_open(const void *source, sbip_arena *arena, void **state, sbip_error *err) {
    *state = sbip_take(arena, 1, sizeof(sbip_calculator));
    SBIP_TRY(sbip_arena_check(arena, "the displacement", err));
    return sbip_calculator_open(&((const sbip_diffusion *)source)->displacement, *state, err);
}

void sbip_displacement_close(void *state) { sbip_calculator_close(state); }

static void move_nodes(const sbip_diffusion *model, const double *y, const sbip_assembly *to, double *moves) {
    const sbip_calculator *calculator = to->state;
    const size_t n = model->space.mesh.dimension, width = to->width;
    for (size_t lane = 0; lane < width; lane++) {
        for (size_t j = 0; j < model->system.box.count; j++)
            calculator->variables[n + j] = y[j * width + lane];
        for (size_t node = 0; node < model->space.nodes; node++) {
            memcpy(calculator->variables, model->space.position + node * n, n * sizeof(double));
            for (size_t d = 0; d < n; d++)
                moves[(node * n + d) * width + lane] = sbip_calculate(calculator, d);
        }
    }
}

/* det F, and det F F^-1, at one place. */
typedef struct {
    sbip_lanes determinant, adjugate[3][3];
} deformation;

/* The shapes' gradients are those on the unmoved cell. */
SBIP_INLINE void deform(size_t width, size_t n, const sbip_space *space, size_t cell,
                        const double (*gradient)[SBIP_MAX_SPACE], const double *moves, deformation *found) {
    sbip_lanes f[3][3];
    for (size_t i = 0; i < 9; i++)
        SBIP_ACROSS(lane, width) f[i / 3][i % 3][lane] = i % 4 == 0;
    for (size_t a = 0; a < space->element.shapes; a++) {
        const double *move = moves + space->node[cell * space->element.shapes + a] * n * width;
        for (size_t i = 0; i < n; i++)
            for (size_t k = 0; k < n; k++)
                SBIP_ACROSS(lane, width) f[i][k][lane] += move[i * width + lane] * gradient[a][k];
    }
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            SBIP_ACROSS(lane, width) found->adjugate[k][i][lane] = SBIP_COFACTOR(f, i, k, [lane]);
    SBIP_ACROSS(lane, width) found->determinant[lane] = 0;
    for (size_t k = 0; k < n; k++)
        SBIP_ACROSS(lane, width) found->determinant[lane] += f[0][k][lane] * found->adjugate[k][0][lane];
}

SBIP_INLINE void pull_tensor(size_t width, size_t n, const sbip_form *form, size_t point,
                             const deformation *at, size_t points, double *tensor) {
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k <= i; k++) {
            double *sum = tensor + (sbip_component(i, k) * points + point) * width;
            SBIP_ACROSS(lane, width) sum[lane] = 0;
            for (size_t r = 0; r < n * n; r++) {
                const double *a = form->scalar ? (r / n == r % n ? form->scalar : NULL)
                                               : form->tensor[sbip_component(r / n, r % n)];
                if (a)
                    SBIP_ACROSS(lane, width)
                        sum[lane] += at->adjugate[i][r / n][lane] * a[point * width + lane] *
                                     at->adjugate[k][r % n][lane];
            }
            SBIP_ACROSS(lane, width) sum[lane] /= at->determinant[lane];
        }
}

typedef struct {
    const sbip_diffusion *model;
    const sbip_form *form;
    const double *moves;
    double *swelling, *tensor;
    double corners[SBIP_MAX_CORNERS][SBIP_MAX_SHAPES * SBIP_MAX_SPACE]; /* the shapes' gradients there */
    size_t inverted, lane; /* the first cell that is, and in which lane */
    double determinant;    /* there */
} pulling;

/* A box is checked at its corners too, where it inverts first. F is constant on a simplex. */
SBIP_INLINE void pull_cells_in(size_t width, size_t n, pulling *p) {
    const sbip_space *space = &p->model->space;
    const sbip_element *e = &space->element;
    const bool is_uniform = e->is_simplex || n == 1;
    deformation at = {.determinant = {0}};
    for (size_t cell = 0; cell < space->mesh.cells; cell++) {
        const sbip_cell_map map = sbip_mesh_map(&space->mesh, cell);
        for (size_t q = 0; q < e->points + (is_uniform ? 0 : space->mesh.corners); q++) {
            const double *reference =
                q < e->points ? e->gradient + q * e->shapes * n : p->corners[q - e->points];
            double gradient[SBIP_MAX_SHAPES][SBIP_MAX_SPACE];
            for (size_t a = 0; (q == 0 || !is_uniform) && a < e->shapes; a++)
                sbip_map_gradient(&map, n, reference + a * n, gradient[a]);
            if (q == 0 || !is_uniform) deform(width, n, space, cell, gradient, p->moves, &at);
            for (p->lane = 0; p->lane < width; p->lane++)
                if (!(at.determinant[p->lane] > 0 && isfinite(at.determinant[p->lane]))) {
                    p->inverted = cell;
                    p->determinant = at.determinant[p->lane];
                    return;
                }
            if (q >= e->points) continue;
            memcpy(p->swelling + (cell * e->points + q) * width, at.determinant, width * sizeof(double));
            pull_tensor(width, n, p->form, cell * e->points + q, &at, space->points, p->tensor);
        }
    }
}

SBIP_KERNEL static void pull_cells(size_t width, pulling *p) {
    const size_t n = p->model->space.mesh.dimension;
    if (n == 1) SBIP_AT_WIDTH(width, pull_cells_in, 1, p);
    if (n == 2) SBIP_AT_WIDTH(width, pull_cells_in, 2, p);
    if (n == 3) SBIP_AT_WIDTH(width, pull_cells_in, 3, p);
}

/* A surface grows by the length of det F F^-T times its normal. */
static void stretch_flux(const pulling *p, const sbip_part *part, size_t width, double *flux) {
    const sbip_space *space = &p->model->space;
    const size_t n = space->mesh.dimension;
    for (size_t i = 0; i < part->sampled.series.size; i++) {
        const sbip_rim_point *point = &p->model->rim.points[part->rim + i];
        deformation at;
        deform(width, n, space, point->cell, point->gradient, p->moves, &at);
        for (size_t lane = 0; lane < width; lane++) {
            double normal[SBIP_MAX_SPACE] = {0};
            for (size_t r = 0; r < n * n; r++)
                normal[r % n] += at.adjugate[r / n][r % n][lane] * point->normal[r / n];
            flux[i * width + lane] *= hypot(hypot(normal[0], normal[1]), normal[2]);
        }
    }
}

/* Whether overflow or rounding can account for that determinant. Row i of F sums the moves in direction i,
 * times gradients that the inverse of the cell's map bounds. */
static bool is_lost_in_rounding(const pulling *p, size_t width) {
    const sbip_space *space = &p->model->space;
    const size_t n = space->mesh.dimension, *node = space->node + p->inverted * space->element.shapes;
    const sbip_cell_map map = sbip_mesh_map(&space->mesh, p->inverted);
    double steepness = 0, size = 1;
    for (size_t r = 0; r < n * n; r++) steepness += fabs(map.inverse[r / n][r % n]);
    for (size_t i = 0; i < n; i++) {
        double row = 1;
        for (size_t a = 0; a < space->element.shapes; a++) {
            const double move = p->moves[(node[a] * n + i) * width + p->lane];
            if (isinf(move)) return true;
            row += steepness * fabs(move);
        }
        size *= row;
    }
    return isinf(size) || fabs(p->determinant) <= SBIP_ROW_ROUNDING * size;
}

static sbip_status refuse(const pulling *p, const double *y, size_t width, sbip_error *err) {
    const sbip_space *space = &p->model->space;
    double x[SBIP_MAX_SPACE];
    sbip_space_point(space, p->inverted * space->element.points, x);
    if (is_lost_in_rounding(p, width))
        return sbip_fail(
            err, sbip_is_far_out(&p->model->system.box, y + p->lane, width) ? SBIP_FAILED : SBIP_BAD_INPUT,
            "the displacement flattens the cell at x = %.60s to within rounding, or overflows there, for y = "
            "%s",
            sbip_phrase_point(space->mesh.dimension, x, 1).text,
            sbip_phrase_point(p->model->system.box.count, y + p->lane, width).text);
    return sbip_fail(err, SBIP_BAD_INPUT,
                     "the displacement inverts the cell at x = %.60s, or is not finite there, for y = %s",
                     sbip_phrase_point(space->mesh.dimension, x, 1).text,
                     sbip_phrase_point(p->model->system.box.count, y + p->lane, width).text);
}

sbip_status sbip_pull_back(const sbip_diffusion *model, const double *y, const sbip_assembly *to,
                           sbip_form *form, sbip_error *err) {
    const sbip_element *e = &model->space.element;
    const size_t values = model->space.points * to->width;
    double *swelling = sbip_swelling(model, to), *moves = swelling + (1 + e->components) * values,
           unused[SBIP_MAX_SHAPES];
    pulling p = {model, form, moves, swelling, swelling + values, .inverted = SIZE_MAX};
    for (size_t c = 0; !e->is_simplex && c < model->space.mesh.corners; c++)
        sbip_element_shapes(e, (double[]){(double)(c & 1), (double)(c >> 1 & 1), (double)(c >> 2)}, unused,
                            p.corners[c]);
    move_nodes(model, y, to, moves);
    pull_cells(to->width, &p);
    if (p.inverted != SIZE_MAX) return refuse(&p, y, to->width, err);
    form->scalar = NULL;
    for (size_t c = 0; c < e->components; c++) form->tensor[c] = p.tensor + c * values;
    for (size_t index = SBIP_REACTION; index < model->part_count; index++) {
        const sbip_part *part = &model->parts[index];
        double *field = to->scratch + part->start * to->width;
        for (size_t i = 0; part->is_present && index <= SBIP_SOURCE && i < values; i++)
            field[i] *= swelling[i];
        if (index >= SBIP_FLUXES) stretch_flux(&p, part, to->width, field);
    }
    return SBIP_OK;
}

/* Adaptive bisection of the box, for a few dimensions. It resolves peaks, ridges, kinks, jumps and singular
 * faces where they are, which global polynomials cannot. */
#include <stdio.h>
#include <string.h>

#include "core/parallel.h"
#include "core/random.h"
#include "inference/routes/cell.h"

#define NARROWEST 0x1p-50
/* Past the first partition, a cut falls at random within this share of the width. Where a jump or a kink
 * lies in a cell is then a matter of chance, so such cells' errors have either sign and add up as a random
 * walk: to WALK times the root of their squared bounds, which is over 5 deviations. DRIFT of their sum allows
 * for what is not chance, and for smooth cells, whose errors are far below their bounds. */
#define CUT_RANGE 0.2
#define WALK 1.5
#define DRIFT 0.02
/* A weak kink can hide under a smooth cell's top coefficients, and cause up to this share of its bound. */
#define TRUSTED_SHARPENING 0.2
/* A rough cell's neighbours are at most this many times as wide, and a heavy one's twice that, so that they
 * see a feature that runs on. */
#define GRADING 4.0
/* In deviations of a normal prior: the first horizon's most past the mode, and how far a QoI moves it each
 * time. */
#define FIRST_DEVIATIONS 13.0
#define FURTHER 5.0
/* In the height. */
#define UNSEEN_PEAK 3.0

enum { BUCKETS = 128, MOST_FIRST_CELLS = 512, UNMARKED = 255, CELLS_PER_TASK = 8 };

typedef struct {
    sbip_cell cell;
    size_t children;    /* the first of two; 0 for a leaf */
    unsigned char axis; /* that it is split along, or is marked to be */
    unsigned char worst_axis;
    double score; /* its error on the tolerance's scale */
} branch;

typedef struct {
    sbip_arena arena;
    sbip_target *target;
    const sbip_modes *modes;
    sbip_layout layout;
    sbip_cell_rule rule;
    size_t count, integrated, leaves;
    size_t seen_modes;  /* that the present leaves have been checked against */
    double first_width; /* the least in the first partition, whose cuts are not random */
    branch *tree;
    double *sums, *errors; /* by branch */
    unsigned char *axes;
    sbip_moments total;
    double *bounds, *scale;
    double *own, *walk_sum, *walk_square; /* like the bounds: one leaf's, and the sums over the random walk */
} subdivision;

static void close_route(void *state) { sbip_arena_free(&((subdivision *)state)->arena); }

static double first_horizon(const subdivision *s, double surveyed) {
    const double energy =
        s->modes->count ? sbip_prior_energy(s->target, sbip_mode(s->modes, s->modes->best)) : 0;
    return s->target->bells ? fmin(surveyed, pow(sqrt(2 * energy) + FIRST_DEVIATIONS, 2) / 2) : surveyed;
}

/* A normal coordinate is cut off one deviation past the horizon. */
static void plant(subdivision *s, double horizon) {
    const double reach = sqrt(2 * horizon) + 1;
    s->tree[0] = (branch){.axis = UNMARKED};
    for (size_t j = 0; j < s->target->dimension; j++) {
        s->tree[0].cell.upper[j] =
            sbip_normal_precision(s->target, j) > 0 ? fmin(reach / SBIP_NORMAL_REACH, 1) : 1;
        s->tree[0].cell.lower[j] = -s->tree[0].cell.upper[j];
    }
    s->count = s->leaves = 1;
    s->integrated = 0;
    s->rule.horizon = horizon;
}

static sbip_status open_route(void *state, sbip_survey *survey, sbip_error *err) {
    subdivision *s = state;
    s->target = survey->target;
    s->modes = &survey->modes;
    s->layout = survey->layout;
    SBIP_TAKE(&s->arena, s->layout.centre, s->layout.count); /* the survey may move its own */
    SBIP_TAKE(&s->arena, s->bounds, 1 + 2 * s->layout.count);
    SBIP_TAKE(&s->arena, s->own, 1 + 2 * s->layout.count);
    SBIP_TAKE(&s->arena, s->walk_sum, 1 + 2 * s->layout.count);
    SBIP_TAKE(&s->arena, s->walk_square, 1 + 2 * s->layout.count);
    SBIP_TAKE(&s->arena, s->scale, 1 + 2 * s->target->qois);
    SBIP_RESERVE(&s->arena, s->tree, 1);
    SBIP_TRY(sbip_moments_init(&s->total, &s->layout, &s->arena, err));
    memcpy(s->layout.centre, survey->layout.centre, s->layout.count * sizeof *s->layout.centre);
    SBIP_TRY(sbip_cell_rule_init(&s->rule, s->target, &s->layout, &s->arena, err));
    plant(s, first_horizon(s, sbip_survey_horizon(survey)));
    return SBIP_OK;
}

static double width_of(const branch *b, size_t axis) { return b->cell.upper[axis] - b->cell.lower[axis]; }

/* Splits at most `most` of the marked leaves, and clears the other marks. */
static sbip_status split_marked(subdivision *s, size_t most, sbip_error *err) {
    for (size_t i = 0, count = s->count; i < count; i++) {
        if (s->tree[i].children || s->tree[i].axis == UNMARKED) continue;
        if (most == 0) {
            s->tree[i].axis = UNMARKED;
            continue;
        }
        most--;
        SBIP_RESERVE(&s->arena, s->tree, s->count + 2);
        SBIP_TRY(sbip_arena_check(&s->arena, "the subdivision", err));
        branch *parent = &s->tree[i], *children = &s->tree[s->count];
        children[0] = children[1] = (branch){.cell = parent->cell, .axis = UNMARKED};
        sbip_random random = {
            .seed = s->target->job->settings->seed, .stream = sbip_stream(SBIP_CUTS, 0), .drawn = i};
        const double cut = 0.5 + (s->integrated ? CUT_RANGE * (sbip_random_uniform(&random) - 0.5) : 0);
        children[0].cell.upper[parent->axis] = children[1].cell.lower[parent->axis] =
            parent->cell.lower[parent->axis] + width_of(parent, parent->axis) * cut;
        parent->children = s->count;
        s->count += 2;
        s->leaves++;
    }
    return SBIP_OK;
}

static sbip_status integrate_leaves(void *context, size_t task, sbip_error *err) {
    const subdivision *s = context;
    const size_t first = s->integrated + task * CELLS_PER_TASK;
    for (size_t i = first; i < sbip_min(first + CELLS_PER_TASK, s->count); i++)
        if (!s->tree[i].children)
            SBIP_TRY(sbip_cell_integrate(&s->rule, &s->tree[i].cell, s->sums + i * s->layout.size,
                                         s->errors + i * s->rule.integrands, s->axes + i * s->rule.integrands,
                                         err));
    return SBIP_OK;
}

static sbip_status integrate_new_leaves(subdivision *s, sbip_error *err) {
    SBIP_RESERVE(&s->arena, s->sums, s->count * s->layout.size);
    SBIP_RESERVE(&s->arena, s->errors, s->count * s->rule.integrands);
    SBIP_RESERVE(&s->arena, s->axes, s->count * s->rule.integrands);
    SBIP_TRY(sbip_arena_check(&s->arena, "the subdivision", err));
    SBIP_TRY(sbip_parallel(s->target->job->threads, sbip_shares(s->count - s->integrated, CELLS_PER_TASK),
                           integrate_leaves, s, err));
    if (s->integrated < s->count) s->seen_modes = 0;
    s->integrated = s->count;
    return SBIP_OK;
}

/* A singular face of the box lies at the same place in every cell along it. */
static bool errs_by_chance(const subdivision *s, const branch *leaf) {
    for (size_t j = 0; j < s->target->dimension; j++)
        if (leaf->cell.lower[j] <= -1 || leaf->cell.upper[j] >= 1 ||
            width_of(leaf, j) >= s->first_width * s->tree->cell.upper[j])
            return false;
    return !leaf->cell.is_blind;
}

/* Sets `own` to a leaf's bounds, and scores it. The error of w u_j is that of w, times the reach of u_j. */
static void bound_leaf(subdivision *s, size_t i, const sbip_estimate *estimate, double tolerance,
                       bool sharpens) {
    branch *leaf = &s->tree[i];
    const size_t d = s->layout.parameters, n = s->layout.count, qois = s->target->qois;
    const double *errors = s->errors + i * s->rule.integrands;
    const double share = fmax(leaf->cell.sharpening, sharpens ? 0 : TRUSTED_SHARPENING) *
                         exp(fmin(leaf->cell.error_shift - s->total.shift, 100)) / s->total.sums[0];
    s->own[0] = share * errors[0];
    s->scale[0] = 1;
    for (size_t j = 0; j < d; j++) {
        const double reach =
            fmax(leaf->cell.upper[j] - s->layout.centre[j], s->layout.centre[j] - leaf->cell.lower[j]);
        s->own[1 + j] = share * errors[0] * reach;
        s->own[1 + n + j] = share * errors[0] * reach * reach;
        s->scale[0] =
            fmax(s->scale[0],
                 (reach + reach * reach / fmax(6 * estimate->std[j], 9 * tolerance * estimate->unit[j])) /
                     estimate->unit[j]);
    }
    for (size_t k = 0; k < qois; k++) {
        s->own[1 + d + k] = share * errors[1 + k];
        s->own[1 + n + d + k] = share * errors[1 + qois + k];
    }
    leaf->score = 0;
    for (size_t f = 0; f < s->rule.integrands; f++) {
        const double score = fmin(1, share * errors[f] * s->scale[f]);
        if (score <= leaf->score) continue;
        leaf->score = score;
        leaf->worst_axis = s->axes[i * s->rule.integrands + f];
    }
    if (errs_by_chance(s, leaf)) leaf->score *= fmin(1, DRIFT + WALK / sqrt((double)s->leaves));
}

/* Refinement and the verdict rest on the bounds. Only a result that has met them reports the sharper errors.
 */
static void summarise(subdivision *s, double tolerance, bool sharpens, sbip_estimate *estimate) {
    sbip_moments_clear(&s->total, &s->layout);
    for (size_t i = 0; i < s->count; i++)
        if (!s->tree[i].children)
            sbip_moments_merge(
                &s->total, &s->layout,
                &(sbip_moments){.shift = s->tree[i].cell.shift, .sums = s->sums + i * s->layout.size}, 1);
    sbip_estimate_from_moments(estimate, &s->layout, &s->total);
    sbip_estimate_scales(estimate, s->target->qois, tolerance, s->scale + 1);
    const size_t size = 1 + 2 * s->layout.count;
    for (size_t c = 0; c < size; c++) s->bounds[c] = s->walk_sum[c] = s->walk_square[c] = 0;
    for (size_t i = 0; i < s->count; i++) {
        if (s->tree[i].children) continue;
        bound_leaf(s, i, estimate, tolerance, sharpens);
        const bool walks = errs_by_chance(s, &s->tree[i]);
        for (size_t c = 0; c < size; c++) {
            (walks ? s->walk_sum : s->bounds)[c] += s->own[c];
            s->walk_square[c] += walks ? s->own[c] * s->own[c] : 0;
        }
    }
    for (size_t c = 0; c < size; c++)
        s->bounds[c] += fmin(s->walk_sum[c], WALK * sqrt(s->walk_square[c]) + DRIFT * s->walk_sum[c]);
    sbip_estimate_propagate(estimate, &s->layout, s->bounds);
    sbip_estimate_score(estimate);
    snprintf(estimate->route, sizeof estimate->route, "adaptive subdivision into %zu cells", s->leaves);
}

static bool can_split(const branch *b) {
    return !b->children && b->score > 0 && width_of(b, b->worst_axis) > NARROWEST;
}

static size_t bucket_of(const branch *b) { return (size_t)fmin(-logb(b->score), BUCKETS - 1); }

/* Marks the worst leaves, until the others hold no more than `share` of the error or `most` are marked.
 * Marks none when cells that are too narrow to split hold most of the error. */
static size_t mark_worst(const subdivision *s, double share, size_t most) {
    double mass[BUCKETS] = {0}, total = 0, frozen = 0;
    size_t members[BUCKETS] = {0}, marked = 0, end = 0;
    for (const branch *b = s->tree; b < s->tree + s->count; b++) {
        if (!can_split(b)) {
            frozen += b->children ? 0 : b->score;
            continue;
        }
        mass[bucket_of(b)] += b->score;
        members[bucket_of(b)]++;
        total += b->score;
    }
    if (frozen >= 4 * total) return 0;
    for (double rest = total;
         end < BUCKETS && rest > share * total && (marked == 0 || marked + members[end] <= most); end++) {
        rest -= mass[end];
        marked += members[end];
    }
    for (branch *b = s->tree; b < s->tree + s->count; b++)
        if (can_split(b) && bucket_of(b) < end) b->axis = b->worst_axis;
    return marked;
}

static branch *leaf_at(const subdivision *s, const double *u) {
    branch *b = s->tree;
    while (b->children) b = &s->tree[b->children + (u[b->axis] >= s->tree[b->children].cell.upper[b->axis])];
    return b;
}

/* A thin ridge, or the tip of a region, can reach into a large neighbour between two of its nodes. */
static size_t mark_coarse_neighbours(const subdivision *s, double tolerance) {
    const size_t d = s->target->dimension;
    size_t marked = 0;
    for (const branch *b = s->tree; b < s->tree + s->count; b++) {
        if (b->children) continue;
        const double mass =
            exp(b->cell.shift - s->total.shift) * s->sums[(size_t)(b - s->tree) * s->layout.size];
        const bool is_heavy = mass > tolerance / 4 * s->total.sums[0],
                   is_rough = b->cell.is_rough && b->score * (double)s->leaves >= tolerance / 16;
        if (!is_heavy && !is_rough) continue;
        for (size_t face = 0; face < 2 * d; face++) {
            double u[SBIP_MAX_SUBDIVIDED];
            for (size_t j = 0; j < d; j++) u[j] = b->cell.lower[j] + width_of(b, j) / 2;
            u[face / 2] = face % 2 ? b->cell.upper[face / 2] : b->cell.lower[face / 2] - NARROWEST / 4;
            branch *neighbour = leaf_at(s, u);
            for (size_t j = 0; j < d && neighbour->axis == UNMARKED; j++) {
                if (j == face / 2 || width_of(neighbour, j) <= (is_rough ? 1 : 2) * GRADING * width_of(b, j))
                    continue;
                neighbour->axis = (unsigned char)j;
                marked++;
            }
        }
    }
    return marked;
}

static size_t widest_axis(const subdivision *s, const branch *b) {
    size_t widest = 0;
    for (size_t j = 1; j < s->target->dimension; j++)
        if (width_of(b, j) / width_of(s->tree, j) > width_of(b, widest) / width_of(s->tree, widest))
            widest = j;
    return widest;
}

/* A descent can end in a peak that its nearest node does not see. */
static sbip_status mark_unseen_modes(subdivision *s, double tolerance, size_t *marked, sbip_error *err) {
    const double least_mass = s->total.shift + log(s->total.sums[0] * tolerance / 16);
    while (s->seen_modes < s->modes->count && sbip_target_remaining(s->target)) {
        const size_t i = s->seen_modes++;
        branch *leaf = leaf_at(s, sbip_mode(s->modes, i));
        const size_t axis = widest_axis(s, leaf);
        if (leaf->axis != UNMARKED || leaf->cell.log_volume - s->modes->height[i] < least_mass ||
            width_of(leaf, axis) <= NARROWEST)
            continue;
        double height;
        SBIP_TRY(sbip_nearest_node_height(&s->rule, &leaf->cell, sbip_mode(s->modes, i), &height, err));
        if (height < s->modes->height[i] + UNSEEN_PEAK) continue;
        leaf->axis = (unsigned char)axis;
        ++*marked;
    }
    if (*marked) s->seen_modes = 0; /* the budget may leave a marked leaf whole */
    return SBIP_OK;
}

/* A QoI can grow so fast that the prior's far tails matter after all. */
static bool needs_far_tails(const subdivision *s) {
    for (const branch *b = s->tree; b < s->tree + s->count; b++)
        if (!b->children && b->axis != UNMARKED && b->cell.is_cut_off) return true;
    return false;
}

/* The first cells are as fine as is cheap, since nothing finds a needle that lies between their nodes. */
static sbip_status partition(subdivision *s, size_t cells, sbip_error *err) {
    for (size_t depth = 0; 2 * s->leaves <= sbip_min(cells, MOST_FIRST_CELLS); depth++) {
        for (size_t i = 0; i < s->count; i++)
            if (!s->tree[i].children) s->tree[i].axis = (unsigned char)(depth % s->target->dimension);
        SBIP_TRY(split_marked(s, SIZE_MAX, err));
    }
    s->first_width = width_of(&s->tree[s->count - 1], 0) / s->tree->cell.upper[0];
    return SBIP_OK;
}

static sbip_status advance(void *state, double tolerance, size_t allowance, sbip_estimate *estimate,
                           sbip_standing *standing, sbip_error *err) {
    subdivision *s = state;
    const size_t cost = s->rule.points + SBIP_MAX_PROBES;
    const size_t limit =
        s->target->spent + sbip_min(sbip_max(allowance, 4 * cost), sbip_target_remaining(s->target));
    standing->exhausted = sbip_target_remaining(s->target) < 2 * cost;
    if (standing->exhausted) return SBIP_OK;
    for (;;) {
        if (!s->integrated)
            SBIP_TRY(partition(s, sbip_min(allowance, sbip_target_remaining(s->target)) / cost, err));
        SBIP_TRY(integrate_new_leaves(s, err));
        summarise(s, tolerance, false, estimate);
        standing->overhead =
            (double)(s->count * s->rule.points * s->target->dimension * (20 + 3 * s->rule.integrands));
        const bool has_met = estimate->error <= tolerance;
        if (has_met) {
            size_t marked = mark_coarse_neighbours(s, tolerance);
            SBIP_TRY(mark_unseen_modes(s, tolerance, &marked, err));
            if (marked == 0) {
                summarise(s, tolerance, true, estimate);
                return SBIP_OK;
            }
            estimate->log_evidence_error = estimate->error =
                2 * tolerance; /* unproven until they are split */
        }
        const size_t most = (limit - sbip_min(s->target->spent, limit)) / (2 * cost);
        if (!has_met && !mark_worst(s, fmin(fmax(0.4 * tolerance / estimate->error, 1.0 / 16), 0.5), most)) {
            standing->exhausted = true;
            return SBIP_OK;
        }
        if (needs_far_tails(s)) {
            const double radius = sqrt(2 * s->rule.horizon) + FURTHER;
            standing->exhausted = radius > SBIP_NORMAL_REACH;
            if (standing->exhausted) return SBIP_OK;
            plant(s, radius * radius / 2);
            continue;
        }
        SBIP_TRY(split_marked(s, most, err));
        if (most == 0) return SBIP_OK;
    }
}

const sbip_route sbip_subdivision_route = {
    .stage = "subdividing the box",
    .usual_rate = 1.5,
    .lowest_rate = 0.3,
    .usual_overhead = 100,
    .promising = 1,
    .fills_the_box = true,
    .roams = true,
    .state_size = sizeof(subdivision),
    .open = open_route,
    .advance = advance,
    .close = close_route,
};

/* With g(l) the size of a term and e_j a unit step, two laws predict g(l + e_j):
 *     in a dimension that l already has, the last step's ratio g(l) / g(l - e_j) repeats;
 *     in a new one, g(l) is multiplied by coupling * g(e_j), with the coupling learnt from the terms so far.
 * Both are exact for a product of geometric series. */
#include "quadrature/forecast.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Covers the terms beyond the first layer, and the scatter of the predictions. */
#define SAFETY 2.0
/* A batch takes nothing that is worth less than this share of its best term. */
#define LEAST_WORTH 1e-3
/* Off its axis, a dimension may converge this many times more slowly. */
#define OFF_AXIS 4.0
/* Within this factor of the goal, the cautious terms are due anyway. */
#define NEAR_THE_GOAL 8.0

/* Further from it, one batch in so many takes them, so that a wrong guess starves no term. */
enum { CAUTIOUS_TURN = 4 };

typedef struct sbip_ranked {
    double size;
    size_t dimension;
} ranked;

/* One step from an index: along one of its pairs, or into the new dimension of a given rank. The step
 * from index 0 explores more of the tail. */
typedef struct sbip_candidate {
    double worth, weight;
    double likely_share, smooth_share; /* of the weight: without any caution, and without that for kinks */
    uint32_t index;
    uint16_t step;
    bool opens;
} candidate;

static const double *sizes(const sbip_forecast *forecast, const sbip_smolyak *sum) {
    return forecast->goal == SBIP_INTEGRAL ? sum->integral_size : sum->function_size;
}

/* Errors of an integral add up; the terms of a function are nearly orthogonal, so their squares do. */
static double weigh(const sbip_forecast *forecast, double size) {
    return forecast->goal == SBIP_INTEGRAL ? size : size * size;
}

static double unweigh(const sbip_forecast *forecast, double weight) {
    return SAFETY * (forecast->goal == SBIP_INTEGRAL ? weight : sqrt(weight));
}

static double ratio(double size, double before) { return size < before ? size / before : 1; }

static double coupled_weight(const sbip_forecast *forecast, size_t order, double size) {
    const double factor = forecast->coupling[order] * size;
    return weigh(forecast, factor < 1 ? factor : 1);
}

static double opening_weight(const sbip_forecast *forecast, size_t order, size_t dimension) {
    return coupled_weight(forecast, order, forecast->axis_size[dimension]);
}

static int by_falling_size(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    if (a->size < b->size || a->size > b->size) return a->size > b->size ? -1 : 1;
    return a->dimension < b->dimension ? -1 : 1;
}

/* False while some axis before the tail has no term. */
static bool rank_axes(sbip_forecast *forecast, const sbip_smolyak *sum) {
    for (size_t j = 0; j < sum->integrand.dimension; j++) {
        const size_t axis = sbip_smolyak_axis(sum, sbip_pair_of(j, 1));
        if (axis == SBIP_NO_KEY && j + forecast->tail.count < sum->integrand.dimension) return false;
        forecast->axis_size[j] = axis == SBIP_NO_KEY ? 0 : sizes(forecast, sum)[axis];
        forecast->ranked[j] = (ranked){forecast->axis_size[j], j};
    }
    qsort(forecast->ranked, sum->integrand.dimension, sizeof *forecast->ranked, by_falling_size);
    return true;
}

/* Fits each order's coupling to the later half of its terms, which are the most like the next ones. */
static void learn_coupling(sbip_forecast *forecast, const sbip_smolyak *sum) {
    const double *size = sizes(forecast, sum);
    size_t members[SBIP_MAX_ORDER + 2] = {0}, seen[SBIP_MAX_ORDER + 2] = {0};
    double actual[SBIP_MAX_ORDER + 2] = {0}, product[SBIP_MAX_ORDER + 2] = {0}, square = 0;
    for (size_t i = 0; i < sum->summed; i++) {
        members[sbip_keys_order(&sum->indices, i)]++;
        square += sum->function_size[i] * sum->function_size[i];
    }
    for (size_t i = 0; i < sum->summed; i++) {
        const size_t order = sbip_keys_order(&sum->indices, i);
        if (order < 2 || 2 * ++seen[order] <= members[order]) continue;
        const sbip_pair *pairs = sbip_keys_pairs(&sum->indices, i);
        double largest = 0;
        for (size_t a = 0; a < order; a++) {
            const double base =
                size[sbip_smolyak_parents(sum, i)[a]] * forecast->axis_size[sbip_pair_dimension(pairs[a])];
            if (sbip_pair_value(pairs[a]) == 1 && base > largest) largest = base;
        }
        product[order] += largest;
        actual[order] += largest > 0 ? size[i] : 0;
    }
    /* A product of functions of one variable couples by 1 / |f|. An audit sees every term that an interpolant
     * lacks, but only the larger ones that an integral lacks, so integrals never assume less. */
    const double natural = square > 0 ? 1 / sqrt(square) : 0;
    forecast->coupling[1] = natural;
    for (size_t order = 2; order < SBIP_COUNT(forecast->coupling); order++) {
        const double learnt =
            product[order] > 0 ? actual[order] / product[order] : 2 * forecast->coupling[order - 1];
        forecast->coupling[order] = forecast->goal == SBIP_INTEGRAL ? fmax(learnt, natural) : learnt;
    }
}

static double axis_term(const sbip_forecast *forecast, const sbip_smolyak *sum, sbip_pair pair) {
    const size_t found = sbip_smolyak_axis(sum, pair);
    return found == SBIP_NO_KEY ? INFINITY : sizes(forecast, sum)[found];
}

/* The predicted size of the next term along the pair at `place`. */
static double continuation(const sbip_forecast *forecast, const sbip_smolyak *sum, size_t index,
                           size_t place) {
    const double *size = sizes(forecast, sum);
    const size_t parent = sbip_smolyak_parents(sum, index)[place];
    const sbip_pair pair = sbip_keys_pairs(&sum->indices, index)[place];
    if (parent == 0) return size[index]; /* the value at the centre says nothing of a rate */
    double rate = ratio(size[index], size[parent]);
    const sbip_rule_type *type = sum->rule[sbip_pair_dimension(pair)]->type;
    if (type->size(1) > 2) {
        /* Where the degree doubles, the rate may square; the axis shows whether it does. */
        if (rate < 1 && size[index] > 0 && sbip_keys_order(&sum->indices, index) > 1) {
            const double next = axis_term(forecast, sum, pair + 1);
            if (isfinite(next))
                rate = fmax(rate * rate, fmin(rate, OFF_AXIS * ratio(next, axis_term(forecast, sum, pair))));
        }
        return size[index] * rate;
    }
    if (sbip_pair_value(pair) == 1) return size[index] * rate;
    /* With one degree to a level, an odd or even function has every other term zero: look two steps back. */
    const size_t grandparent = sbip_smolyak_parents(sum, parent)[place];
    const double earlier =
        grandparent ? ratio(size[parent], size[grandparent]) : fmin(1, size[parent] * forecast->coupling[1]);
    return fmax(size[index] * rate, size[parent] * earlier * earlier);
}

/* Any axis may hold a weak kink, under a smooth part or between its nodes, and no rate so far would show it.
 * So an axis counts as finished only once its last term is small as a function, not just as an integral. */
static double hidden_kink(const sbip_forecast *forecast, const sbip_smolyak *sum, size_t index,
                          size_t place) {
    const sbip_pair pair = sbip_keys_pairs(&sum->indices, index)[place];
    const bool may_hide_kink = forecast->goal == SBIP_INTEGRAL &&
                               sbip_keys_order(&sum->indices, index) == 1 &&
                               sbip_pair_value(pair) < sum->rule[sbip_pair_dimension(pair)]->max_level;
    return may_hide_kink ? SBIP_KINK_SHARE * sum->function_size[index] : 0;
}

static void learn_second_rate(sbip_forecast *forecast, const sbip_smolyak *sum) {
    forecast->second_rate = 1;
    for (size_t rank = 0; rank < sum->integrand.dimension; rank++) {
        const ranked *axis = &forecast->ranked[rank];
        const double second = axis_term(forecast, sum, sbip_pair_of(axis->dimension, 2));
        if (isinf(second)) break;
        forecast->second_rate = ratio(second, axis->size);
    }
}

/* The same step without the caution: it falls as on its axis, and a new axis as the last one did. */
static double likely_continuation(const sbip_forecast *forecast, const sbip_smolyak *sum, size_t index,
                                  size_t place) {
    const sbip_pair pair = sbip_keys_pairs(&sum->indices, index)[place];
    const double next = axis_term(forecast, sum, pair + 1);
    if (forecast->goal != SBIP_INTEGRAL || (isinf(next) && sbip_pair_value(pair) > 1)) return INFINITY;
    const double rate = isinf(next) ? forecast->second_rate : ratio(next, axis_term(forecast, sum, pair));
    return sizes(forecast, sum)[index] * rate * (sbip_keys_order(&sum->indices, index) > 1 ? OFF_AXIS : 1);
}

static void sift_down(sbip_forecast *forecast, size_t at) {
    candidate *heap = forecast->heap;
    const candidate moving = heap[at];
    for (size_t child = 2 * at + 1; child < forecast->candidates; at = child, child = 2 * at + 1) {
        child += child + 1 < forecast->candidates && heap[child + 1].worth > heap[child].worth;
        if (heap[child].worth <= moving.worth) break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

/* Marks the steps that have been taken: `continued` by pair, and `taken` as each index's opened weight. */
static void mark_steps(sbip_forecast *forecast, const sbip_smolyak *sum) {
    memset(forecast->taken, 0, sum->summed * sizeof *forecast->taken);
    memset(forecast->continued, 0, sum->indices.start[sum->summed] * sizeof *forecast->continued);
    for (size_t i = 1; i < sum->summed; i++) {
        const sbip_pair *pairs = sbip_keys_pairs(&sum->indices, i);
        const size_t order = sbip_keys_order(&sum->indices, i);
        for (size_t a = 0; a < order; a++) {
            const size_t parent = sbip_smolyak_parents(sum, i)[a], j = sbip_pair_dimension(pairs[a]);
            forecast->taken[i] += opening_weight(forecast, order + 1, j);
            if (sbip_pair_value(pairs[a]) > 1)
                forecast->continued[sum->indices.start[parent] + a] = true;
            else
                forecast->taken[parent] += opening_weight(forecast, order, j);
        }
    }
}

/* Lists the tail, and returns its weight: that of one axis with all its interactions. */
static double list_tail(sbip_forecast *forecast, const sbip_smolyak *sum, double *caution) {
    const sbip_tail *tail = &forecast->tail;
    const sbip_tail_sizes measured = sbip_tail_measure(tail, sum);
    const double size = forecast->goal == SBIP_INTEGRAL ? measured.integral : measured.function;
    if (!(size > 0)) return 0;
    double weight = weigh(forecast, size);
    for (size_t i = 1; i < sum->summed; i++)
        weight += weigh(forecast, sizes(forecast, sum)[i]) *
                  coupled_weight(forecast, sbip_keys_order(&sum->indices, i) + 1, size);
    const size_t axes = tail->count - sbip_tail_next_count(tail, sum->integrand.dimension);
    const double likely = weight;
    if (forecast->goal == SBIP_INTEGRAL) weight = fmax(weight, SBIP_KINK_SHARE * measured.function);
    *caution += weight - likely;
    forecast->heap[forecast->candidates++] =
        (candidate){weight / (double)(2 * axes), weight, likely / weight, likely / weight, 0, 0, false};
    return weight;
}

/* A term of order k is predicted by each of its k parents, so each counts for 1 / k of it. */
static void list_candidates(sbip_forecast *forecast, const sbip_smolyak *sum) {
    double all_openings[SBIP_MAX_ORDER + 2] = {0}, unreachable = 0, caution = 0;
    double total = list_tail(forecast, sum, &caution);
    for (size_t i = 1; i < sum->summed; i++) {
        sbip_key index;
        sbip_keys_get(&sum->indices, i, &index);
        const double block = sbip_smolyak_block_size(sum, &index);
        for (size_t a = 0; a < index.order; a++) {
            if (forecast->continued[sum->indices.start[i] + a]) continue;
            const sbip_rule *rule = sum->rule[sbip_pair_dimension(index.pair[a])];
            const unsigned level = sbip_pair_value(index.pair[a]);
            const double smooth = weigh(forecast, continuation(forecast, sum, i, a));
            const double weight = fmax(smooth, hidden_kink(forecast, sum, i, a));
            const double nodes = block * (double)sbip_rule_new_nodes(rule->type, level + 1) /
                                 (double)rule->levels[level].own_count;
            total += weight / (double)index.order;
            const double likely = fmin(smooth, likely_continuation(forecast, sum, i, a));
            caution += (weight - likely) / (double)index.order;
            if (level == rule->max_level)
                unreachable += weight / (double)index.order;
            else if (weight > 0)
                forecast->heap[forecast->candidates++] =
                    (candidate){weight / nodes, weight, likely / weight, smooth / weight, (uint32_t)i,
                                (uint16_t)a,    false};
        }
        const size_t order = index.order + 1, strongest = forecast->ranked[0].dimension;
        if (!(all_openings[order] > 0))
            for (size_t j = 0; j < sum->integrand.dimension; j++)
                all_openings[order] += opening_weight(forecast, order, j);
        const double own = weigh(forecast, sizes(forecast, sum)[i]),
                     left = all_openings[order] - forecast->taken[i];
        if (!(own > 0 && left > 1e-14 * all_openings[order])) continue;
        total += own * left / (double)order;
        const double weight = own * opening_weight(forecast, order, strongest);
        const double nodes = block * (double)sum->rule[strongest]->levels[1].own_count;
        forecast->heap[forecast->candidates++] =
            (candidate){weight / nodes, weight, 1, 1, (uint32_t)i, 0, true};
    }
    forecast->error = unweigh(forecast, total);
    forecast->likely = unweigh(forecast, total - caution);
    forecast->unreachable = unweigh(forecast, unreachable);
}

sbip_status sbip_forecast_make(sbip_forecast *forecast, sbip_smolyak *sum, sbip_goal goal, sbip_error *err) {
    forecast->goal = goal;
    forecast->error = INFINITY;
    forecast->unreachable = 0;
    forecast->candidates = 0;
    if (sum->summed == 0) return SBIP_OK;
    const size_t pairs = sum->indices.start[sum->summed];
    SBIP_RESERVE(&sum->arena, forecast->axis_size, sum->integrand.dimension);
    SBIP_RESERVE(&sum->arena, forecast->ranked, sum->integrand.dimension);
    SBIP_RESERVE(&sum->arena, forecast->heap, pairs + sum->summed);
    SBIP_RESERVE(&sum->arena, forecast->taken, sum->summed);
    SBIP_RESERVE(&sum->arena, forecast->continued, pairs);
    SBIP_TRY(sbip_arena_check(&sum->arena, "a sparse grid", err));
    if (!rank_axes(forecast, sum)) return SBIP_OK;
    learn_coupling(forecast, sum);
    learn_second_rate(forecast, sum);
    mark_steps(forecast, sum);
    list_candidates(forecast, sum);
    return SBIP_OK;
}

/* Plans the centre and all axes but the last `left`, and shortens the tail as far as the room allows. */
static sbip_status plan_axes(sbip_tail *tail, sbip_smolyak *sum, size_t left, size_t room, sbip_error *err) {
    const size_t limit = sum->nodes.count + room;
    bool planned;
    SBIP_TRY(sbip_smolyak_plan(sum, &(sbip_key){0}, room, &planned, err));
    for (size_t j = 0; j + left < sum->integrand.dimension; j++) {
        const sbip_pair pair = sbip_pair_of(j, 1);
        SBIP_TRY(sbip_smolyak_plan(sum, &(sbip_key){1, {pair}}, limit - sum->nodes.count, &planned, err));
        if (sbip_smolyak_axis(sum, pair) == SBIP_NO_KEY) break;
        tail->count = sbip_min(tail->count, sum->integrand.dimension - j - 1);
    }
    return SBIP_OK;
}

static sbip_status explore_tail(sbip_tail *tail, sbip_smolyak *sum, size_t room, sbip_error *err) {
    return plan_axes(tail, sum, sbip_tail_next_count(tail, sum->integrand.dimension), room, err);
}

/* Takes the best candidate off the heap, and gives its index; false if that is no new index. One that opens
 * a dimension goes back in, for the dimension of the next rank. */
static bool pop(sbip_forecast *forecast, const sbip_smolyak *sum, sbip_key *index) {
    candidate *best = forecast->heap;
    sbip_keys_get(&sum->indices, best->index, index);
    const size_t order = index->order + best->opens;
    const size_t j =
        best->opens ? forecast->ranked[best->step].dimension : sbip_pair_dimension(index->pair[best->step]);
    double fall = 0;
    if (best->opens && ++best->step < sum->integrand.dimension)
        fall = opening_weight(forecast, order, forecast->ranked[best->step].dimension) /
               opening_weight(forecast, order, j);
    best->worth *= fall;
    best->weight *= fall;
    if (!(best->worth > 0)) *best = forecast->heap[--forecast->candidates];
    sift_down(forecast, 0);
    return sbip_key_raise(index, j) && index->order == order;
}

sbip_status sbip_forecast_plan(sbip_forecast *forecast, sbip_smolyak *sum, size_t least, size_t wanted,
                               size_t room, double enough, sbip_error *err) {
    sbip_tail *tail = &forecast->tail;
    if (isinf(forecast->error)) return plan_axes(tail, sum, tail->tested ? 0 : tail->count, room, err);
    const bool is_bold = ++forecast->batches % CAUTIOUS_TURN != 0,
               is_far = forecast->likely > NEAR_THE_GOAL * enough;
    for (size_t at = 0; is_far && at < forecast->candidates; at++)
        forecast->heap[at].worth *=
            is_bold ? forecast->heap[at].likely_share : forecast->heap[at].smooth_share;
    for (size_t at = forecast->candidates / 2; at-- > 0;) sift_down(forecast, at);
    const size_t before = sum->nodes.count;
    double rest = weigh(forecast, forecast->error / SAFETY), least_worth = 0;
    for (size_t refusals = 0; forecast->candidates && refusals <= wanted;) {
        const size_t spent = sum->nodes.count - before;
        const candidate best = forecast->heap[0];
        if (spent >= sbip_max(least, 1) &&
            (spent >= wanted || best.worth < least_worth || unweigh(forecast, fmax(rest, 0)) < enough))
            break;
        if (best.index == 0) {
            SBIP_TRY(explore_tail(tail, sum, room - spent, err));
            break;
        }
        sbip_key index;
        if (!pop(forecast, sum, &index) || sbip_keys_find(&sum->indices, &index) != SBIP_NO_KEY) continue;
        bool planned;
        SBIP_TRY(sbip_smolyak_plan(sum, &index, room - spent, &planned, err));
        refusals += !planned;
        if (!planned) continue;
        rest -= best.weight;
        least_worth = fmax(least_worth, LEAST_WORTH * best.worth);
    }
    forecast->candidates = 0;
    return SBIP_OK;
}

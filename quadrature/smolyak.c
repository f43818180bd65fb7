#include "quadrature/smolyak.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/batch.h"
#include "quadrature/difference.h"

enum { BATCH_VALUES = 1 << 18, LEAST_BATCH = 256 };

static sbip_status share_rules(sbip_smolyak *sum, sbip_error *err) {
    const sbip_integrand *f = &sum->integrand;
    sbip_rule *common[2][16] = {
        0}; /* for the uniform and the standard normal measure: one for each type in use */
    for (size_t j = 0; j < f->dimension; j++) {
        const sbip_rule_type *type = f->types ? f->types[j] : f->type;
        const sbip_bell bell = f->bells ? f->bells[j] : (sbip_bell){0};
        sbip_rule **shared = sbip_is_standard_normal(bell) ? common[1]
                             : bell.precision > 0          ? &sum->rule[j]
                                                           : common[0];
        while (*shared && (*shared)->type != type) shared++;
        if (!*shared) {
            *shared = sbip_take(&sum->arena, 1, sizeof **shared);
            SBIP_TRY(sbip_arena_check(&sum->arena, "a rule", err));
            SBIP_TRY(sbip_rule_init(*shared, type, bell, true, &sum->arena, err));
        }
        sum->rule[j] = *shared;
    }
    return SBIP_OK;
}

sbip_status sbip_smolyak_init(sbip_smolyak *sum, const sbip_integrand *integrand, sbip_error *err) {
    *sum = (sbip_smolyak){.integrand = *integrand};
    sum->rule = sbip_take(&sum->arena, integrand->dimension, sizeof(sbip_rule *));
    SBIP_TAKE(&sum->arena, sum->integral, integrand->outputs);
    SBIP_TAKE(&sum->arena, sum->scale, integrand->outputs);
    SBIP_TRY(sbip_arena_check(&sum->arena, "a sparse grid", err));
    for (size_t o = 0; o < integrand->outputs; o++) sum->scale[o] = 1;
    return share_rules(sum, err);
}

void sbip_smolyak_free(sbip_smolyak *sum) { sbip_arena_free(&sum->arena); }

double sbip_smolyak_block_size(const sbip_smolyak *sum, const sbip_key *index) {
    double size = 1;
    for (size_t a = 0; a < index->order; a++)
        size *= (double)sbip_rule_new_nodes(sum->rule[sbip_pair_dimension(index->pair[a])]->type,
                                            sbip_pair_value(index->pair[a]));
    return size;
}

double sbip_smolyak_norm(const sbip_smolyak *sum, const double *scaled) {
    double norm = 0;
    for (size_t o = 0; o < sum->integrand.pooled; o++) norm += scaled[o] * scaled[o];
    norm = sqrt(norm);
    for (size_t o = sum->integrand.pooled; o < sum->integrand.outputs; o++)
        norm = fabs(scaled[o]) > norm ? fabs(scaled[o]) : norm;
    return norm;
}

/* Finds the parents of an index, and says whether all are there. */
static bool find_parents(const sbip_smolyak *sum, const sbip_key *index, uint32_t *parents) {
    for (size_t a = 0; a < index->order; a++) {
        sbip_key parent = *index;
        sbip_key_lower(&parent, a);
        const size_t found = sbip_keys_find(&sum->indices, &parent);
        if (found == SBIP_NO_KEY) return false;
        parents[a] = (uint32_t)found;
    }
    return true;
}

static sbip_status add_index(sbip_smolyak *sum, const sbip_key *index, const uint32_t *parents,
                             sbip_error *err) {
    const size_t number = sbip_keys_add(&sum->indices, index, &sum->arena);
    if (number != SBIP_NO_KEY) SBIP_RESERVE(&sum->arena, sum->parent, sum->indices.start[number + 1]);
    SBIP_TRY(sbip_arena_check(&sum->arena, "a sparse grid", err));
    memcpy(sum->parent + sum->indices.start[number], parents, index->order * sizeof *parents);

    const sbip_level *levels[SBIP_MAX_ORDER];
    sbip_key node = {.order = index->order};
    size_t size = 1;
    for (size_t a = 0; a < index->order; a++) {
        sbip_rule *rule = sum->rule[sbip_pair_dimension(index->pair[a])];
        SBIP_TRY(sbip_rule_extend(rule, sbip_pair_value(index->pair[a]), &sum->arena, err));
    }
    for (size_t a = 0; a < index->order; a++) {
        levels[a] = &sum->rule[sbip_pair_dimension(index->pair[a])]->levels[sbip_pair_value(index->pair[a])];
        size *= levels[a]->own_count;
    }
    for (size_t i = 0; i < size; i++) {
        for (size_t a = 0, rest = i; a < index->order; rest /= levels[a++]->own_count)
            node.pair[a] = sbip_pair_of(sbip_pair_dimension(index->pair[a]),
                                        levels[a]->own_first + rest % levels[a]->own_count);
        sbip_keys_add(&sum->nodes, &node, &sum->arena);
    }
    return sbip_arena_check(&sum->arena, "a sparse grid", err);
}

static bool fits_with_ancestors(const sbip_smolyak *sum, const sbip_key *index, size_t room) {
    sbip_walk walk;
    sbip_walk_below(&walk, index);
    double nodes = 0;
    do {
        if (sbip_keys_find(&sum->indices, &walk.key) == SBIP_NO_KEY)
            nodes += sbip_smolyak_block_size(sum, &walk.key);
    } while (nodes <= (double)room && sbip_walk_step(&walk));
    return nodes <= (double)room;
}

sbip_status sbip_smolyak_plan(sbip_smolyak *sum, const sbip_key *index, size_t room, bool *planned,
                              sbip_error *err) {
    *planned = false;
    for (size_t a = 0; a < index->order; a++)
        if (sbip_pair_value(index->pair[a]) > sum->rule[sbip_pair_dimension(index->pair[a])]->max_level)
            return SBIP_OK;
    if (sbip_keys_find(&sum->indices, index) != SBIP_NO_KEY) return SBIP_OK;
    uint32_t parents[SBIP_MAX_ORDER] = {0};
    if (find_parents(sum, index, parents)) {
        *planned = sbip_smolyak_block_size(sum, index) <= (double)room;
        return *planned ? add_index(sum, index, parents, err) : SBIP_OK;
    }
    *planned = fits_with_ancestors(sum, index, room);
    sbip_walk walk;
    sbip_walk_below(&walk, index);
    for (bool more = *planned; more; more = sbip_walk_step(&walk))
        if (sbip_keys_find(&sum->indices, &walk.key) == SBIP_NO_KEY && find_parents(sum, &walk.key, parents))
            SBIP_TRY(add_index(sum, &walk.key, parents, err));
    return SBIP_OK;
}

sbip_status sbip_smolyak_evaluate(sbip_smolyak *sum, size_t count, const double *y, double *f,
                                  sbip_error *err) {
    const sbip_integrand *integrand = &sum->integrand;
    SBIP_TRY(integrand->function(integrand->user, count, y, f, err));
    sum->evaluations += count;
    const size_t place = sbip_first_non_finite(count * integrand->outputs, f);
    if (place == count * integrand->outputs) return SBIP_OK;
    char output[32];
    snprintf(output, sizeof output, "output %zu", place % integrand->outputs + 1);
    return sbip_fail_non_finite(err, output, f[place], integrand->dimension, NULL,
                                y + place / integrand->outputs * integrand->dimension);
}

/* Writes the next `count` unsolved nodes into the batch of centre points, or erases them again. */
static void write_nodes(const sbip_smolyak *sum, size_t count, bool erase) {
    for (size_t i = 0; i < count; i++) {
        const sbip_pair *pairs = sbip_keys_pairs(&sum->nodes, sum->solved + i);
        for (size_t a = 0; a < sbip_keys_order(&sum->nodes, sum->solved + i); a++) {
            const size_t j = sbip_pair_dimension(pairs[a]);
            sum->points[i * sum->integrand.dimension + j] =
                sum->rule[j]->nodes[erase ? 0 : sbip_pair_value(pairs[a])];
        }
    }
}

static sbip_status solve_planned_nodes(sbip_smolyak *sum, sbip_error *err) {
    const size_t dimension = sum->integrand.dimension, outputs = sum->integrand.outputs;
    const size_t batch =
        sbip_min(sum->nodes.count - sum->solved, sbip_max(LEAST_BATCH, BATCH_VALUES / dimension));
    SBIP_RESERVE(&sum->arena, sum->points, batch * dimension);
    SBIP_RESERVE(&sum->arena, sum->values, sum->nodes.count * outputs);
    SBIP_RESERVE(&sum->arena, sum->node_weights, sum->nodes.count);
    SBIP_TRY(sbip_arena_check(&sum->arena, "the values on a sparse grid", err));
    for (; sum->point_capacity < batch; sum->point_capacity++)
        for (size_t j = 0; j < dimension; j++)
            sum->points[sum->point_capacity * dimension + j] = sbip_smolyak_centre(sum, j);

    while (sum->solved < sum->nodes.count) {
        const size_t count = sbip_min(batch, sum->nodes.count - sum->solved);
        write_nodes(sum, count, false);
        const sbip_status status =
            sbip_smolyak_evaluate(sum, count, sum->points, sum->values + sum->solved * outputs, err);
        write_nodes(sum, count, true);
        SBIP_TRY(status);
        memset(sum->node_weights + sum->solved, 0, count * sizeof *sum->node_weights);
        sum->solved += count;
    }
    return SBIP_OK;
}

sbip_status sbip_smolyak_update(sbip_smolyak *sum, sbip_error *err) {
    SBIP_TRY(solve_planned_nodes(sum, err));
    SBIP_RESERVE(&sum->arena, sum->function_size, sum->indices.count);
    SBIP_RESERVE(&sum->arena, sum->integral_size, sum->indices.count);
    SBIP_RESERVE(&sum->arena, sum->term_integrals, sum->indices.count * sum->integrand.outputs);
    SBIP_TRY(sbip_arena_check(&sum->arena, "a sparse grid", err));
    for (; sum->summed < sum->indices.count; sum->summed++)
        SBIP_TRY(sbip_difference(sum, sum->summed, true, err));
    return SBIP_OK;
}

sbip_status sbip_smolyak_rescale(sbip_smolyak *sum, const double *scale, sbip_error *err) {
    memcpy(sum->scale, scale, sum->integrand.outputs * sizeof *scale);
    for (size_t i = 0; i < sum->summed; i++) SBIP_TRY(sbip_difference(sum, i, false, err));
    return SBIP_OK;
}

/* Fixed Smolyak grids. Each multi-index owns one block of nodes: the tensor product of the one-dimensional
 * nodes that are new at its levels. The blocks are disjoint, so no node is ever searched for. */
#include "quadrature/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/parallel.h"
#include "core/sum.h"
#include "quadrature/keys.h"

#define MAX_NODES 2e8
#define MAX_COUNTING_STEPS 1e8

enum { MAX_BINS = 1 << 16 };

struct sbip_grid {
    sbip_arena arena;
    size_t dimension;
    sbip_rule rules[2];
    const sbip_bell *bells;
    double unit; /* of the nodes as the caller gets them */
    sbip_keys indices;
    size_t *first_node; /* indices.count + 1 */
    double *weights;
};

typedef struct {
    size_t dimension;
    double cost;             /* of one level, at least 1 */
    const double *new_nodes; /* by level */
} axis;

/* A depth-first walk through the index set, along axes in rising order of cost. */
typedef struct {
    sbip_grid *grid;
    const axis *axes;
    bool stores;
    double node_count;
} census;

/* NOLINTNEXTLINE(misc-no-recursion): the depth is a key's order */
static void visit(census *c, const sbip_key *index, size_t first_axis, double budget, double block) {
    if (c->stores) sbip_keys_add(&c->grid->indices, index, &c->grid->arena);
    c->node_count += block;
    for (size_t a = first_axis; a < c->grid->dimension && c->axes[a].cost <= budget; a++) {
        sbip_key next = *index;
        for (unsigned level = 1; level * c->axes[a].cost <= budget; level++) {
            if (c->node_count > MAX_NODES) return;
            if (c->stores) sbip_key_raise(&next, c->axes[a].dimension);
            visit(c, &next, a + 1, budget - level * c->axes[a].cost, block * c->axes[a].new_nodes[level]);
        }
    }
}

/* A power of two of bins for each unit of cost: enough to hold every cost exactly, if there is time for that.
 */
static size_t bins_per_level(const axis *axes, size_t dimension, unsigned level, bool *is_exact) {
    for (size_t bins = 1;; bins *= 2) {
        double steps = 0;
        *is_exact = true;
        for (size_t a = 0; a < dimension && axes[a].cost <= level; a++) {
            *is_exact &= fmod(axes[a].cost * (double)bins, 1) == 0;
            steps += (double)(level * bins) * floor(level / axes[a].cost);
        }
        if (*is_exact || steps > MAX_COUNTING_STEPS || level * bins > MAX_BINS) return bins;
    }
}

/* Counts the nodes without a walk: the product over the axes of sum_l new_nodes[l] x^(l cost) has those of
 * cost c at x^c. `count` gets these coefficients, by bins of cost up to `last`. */
static double count_nodes(const axis *axes, size_t dimension, size_t bins, size_t last, double *count) {
    double total = count[0] = 1;
    for (size_t a = 0; a < dimension && isfinite(total); a++) {
        const double step = axes[a].cost * (double)bins;
        for (size_t from = last + 1; from-- > 0;)
            for (unsigned l = 1; count[from] > 0 && (double)from + l * step < (double)last + 0.5; l++) {
                const double added = count[from] * axes[a].new_nodes[l];
                count[sbip_min(from + (size_t)rint(l * step), last)] += added;
                total += added;
            }
    }
    return total;
}

static sbip_status refuse_size(sbip_grid *grid, const axis *axes, unsigned level, double counted,
                               sbip_error *err) {
    bool is_exact = false;
    const size_t bins = bins_per_level(axes, grid->dimension, level, &is_exact);
    double *count = sbip_take(&grid->arena, level * bins + 1, sizeof *count);
    SBIP_TRY(sbip_arena_check(&grid->arena, "the grid", err));
    const double nodes = fmax(count_nodes(axes, grid->dimension, bins, level * bins, count), counted);
    char size[32] = "over 1e+308";
    if (isfinite(nodes))
        sbip_print_to(size, sizeof size, is_exact && nodes < 0x1p53 ? "%.0f" : "about %.2g", nodes);
    return sbip_fail(err, SBIP_BAD_INPUT,
                     "a grid of level %u in %zu dimensions needs %s nodes, and the limit is %.0f", level,
                     grid->dimension, size, MAX_NODES);
}

static int by_cost(const void *left, const void *right) {
    const axis *a = left, *b = right;
    if (a->cost < b->cost || a->cost > b->cost) return a->cost < b->cost ? -1 : 1;
    return a->dimension < b->dimension ? -1 : 1;
}

static size_t kind_of(const sbip_grid *grid, size_t j) { return grid->bells && grid->bells[j].precision > 0; }

static sbip_status list_indices(sbip_grid *grid, unsigned level, const double *weights, sbip_error *err) {
    axis *axes = sbip_take(&grid->arena, grid->dimension, sizeof *axes);
    double *new_nodes = sbip_take(&grid->arena, 2 * (size_t)(level + 1), sizeof *new_nodes);
    SBIP_TRY(sbip_arena_check(&grid->arena, "the grid", err));
    for (size_t j = 0; j < grid->dimension; j++) {
        axes[j] = (axis){j, weights ? weights[j] : 1, new_nodes + kind_of(grid, j) * (level + 1)};
        if (!(axes[j].cost > 0 && isfinite(axes[j].cost)))
            return sbip_fail(err, SBIP_BAD_INPUT, "weight %zu is %g, but must be positive", j + 1,
                             axes[j].cost);
    }
    qsort(axes, grid->dimension, sizeof *axes, by_cost);
    for (size_t j = grid->dimension; j-- > 0;) axes[j].cost /= axes[0].cost;
    for (unsigned l = 0; l < 2 * (level + 1); l++)
        new_nodes[l] = (double)sbip_rule_new_nodes(grid->rules[l > level].type, l % (level + 1));

    const sbip_key origin = {0};
    const double budget = level * (1 + 1e-12); /* keeps an index that rounding has pushed over the edge */
    census counting = {.grid = grid, .axes = axes}, storing = counting;
    visit(&counting, &origin, 0, budget, 1);
    if (counting.node_count > MAX_NODES) return refuse_size(grid, axes, level, counting.node_count, err);
    storing.stores = true;
    visit(&storing, &origin, 0, budget, 1);
    return sbip_arena_check(&grid->arena, "the grid", err);
}

static const sbip_level *level_of(const sbip_grid *grid, sbip_pair pair) {
    return &grid->rules[kind_of(grid, sbip_pair_dimension(pair))].levels[sbip_pair_value(pair)];
}

/* An index l acts on nodes that sit at the centre in some of its dimensions. Collects those factors:
 * factor[m] = sum over l that agree with m on its support, of prod (centre weight of l_j) off that support.
 */
static void collect_centre_weights(const sbip_grid *grid, sbip_sum *factor) {
    for (size_t i = 0; i < grid->indices.count; i++) {
        const sbip_pair *pairs = sbip_keys_pairs(&grid->indices, i);
        const size_t order = sbip_keys_order(&grid->indices, i), all = ((size_t)1 << order) - 1;
        for (size_t kept = 0; kept <= all; kept++) {
            sbip_key part;
            part.order = 0;
            double product = 1;
            for (size_t a = 0; a < order; a++) {
                if (kept >> a & 1)
                    part.pair[part.order++] = pairs[a];
                else
                    product *= level_of(grid, pairs[a])->weights[0];
            }
            sbip_sum_add(&factor[kept == all ? i : sbip_keys_find(&grid->indices, &part)], product);
        }
    }
}

/* Adds factor times the tensor product of the differences of `index` to the weights of `block`, from axis a
 * on. Returns the end of what it wrote. NOLINTNEXTLINE(misc-no-recursion): the depth is a key's order */
static double *add_product(const sbip_grid *grid, const sbip_key *index, const sbip_key *block, size_t a,
                           double factor, double *weights) {
    if (a == index->order) {
        *weights += factor;
        return weights + 1;
    }
    const sbip_level *level = level_of(grid, index->pair[a]), *owner = level_of(grid, block->pair[a]);
    const double *difference = level->weights + 1 + owner->own_first - level->first;
    for (size_t i = 0; i < owner->own_count; i++)
        weights = add_product(grid, index, block, a + 1, factor * difference[i], weights);
    return weights;
}

/* Steps through the blocks with the support of `index` on which its differences act, from `index` down. */
static bool next_block(const sbip_grid *grid, const sbip_key *index, sbip_key *block) {
    for (size_t a = 0; a < index->order; a++) {
        if (level_of(grid, block->pair[a])->own_first > level_of(grid, index->pair[a])->first) {
            block->pair[a]--;
            return true;
        }
        block->pair[a] = index->pair[a];
    }
    return false;
}

/* With a rule that is not nested, whole blocks cancel: their combination coefficients are zero. */
static void drop_cancelled_blocks(sbip_grid *grid) {
    size_t kept = 0;
    for (size_t i = 0; i < grid->indices.count; i++) {
        const size_t first = grid->first_node[i], size = grid->first_node[i + 1] - first;
        double tensor_weight = 1;
        for (size_t a = 0; a < sbip_keys_order(&grid->indices, i); a++) {
            const sbip_level *level = level_of(grid, sbip_keys_pairs(&grid->indices, i)[a]);
            tensor_weight *= level->w[level->size - level->own_count];
        }
        grid->first_node[i] = kept;
        if (fabs(grid->weights[first]) < 1e-10 * tensor_weight) continue;
        memmove(grid->weights + kept, grid->weights + first, size * sizeof *grid->weights);
        kept += size;
    }
    grid->first_node[grid->indices.count] = kept;
}

static sbip_status compute_weights(sbip_grid *grid, sbip_error *err) {
    const size_t count = grid->indices.count;
    sbip_sum *factor = sbip_take(&grid->arena, count, sizeof *factor);
    SBIP_TAKE(&grid->arena, grid->first_node, count + 1);
    SBIP_TRY(sbip_arena_check(&grid->arena, "the grid", err));
    for (size_t i = 0; i < count; i++) {
        size_t size = 1;
        for (size_t a = 0; a < sbip_keys_order(&grid->indices, i); a++)
            size *= level_of(grid, sbip_keys_pairs(&grid->indices, i)[a])->own_count;
        grid->first_node[i + 1] = grid->first_node[i] + size;
    }
    SBIP_TAKE(&grid->arena, grid->weights, grid->first_node[count]);
    SBIP_TRY(sbip_arena_check(&grid->arena, "the grid", err));

    collect_centre_weights(grid, factor);
    for (size_t i = 0; i < count; i++) {
        sbip_key index;
        sbip_keys_get(&grid->indices, i, &index);
        sbip_key block = index;
        for (size_t owner = i;; owner = sbip_keys_find(&grid->indices, &block)) {
            add_product(grid, &index, &block, 0, sbip_sum_value(factor[i]),
                        grid->weights + grid->first_node[owner]);
            if (!next_block(grid, &index, &block)) break;
        }
    }
    sbip_release(&grid->arena, factor);
    if (!grid->rules[0].type->nested && !grid->rules[1].type->nested) drop_cancelled_blocks(grid);
    return SBIP_OK;
}

static sbip_status build(sbip_grid *grid, const sbip_rule_type *const types[2], unsigned level,
                         const double *weights, sbip_error *err) {
    for (size_t kind = 0; kind < 2; kind++) {
        if (level > types[kind]->max_level)
            return sbip_fail(err, SBIP_BAD_INPUT, "level %u is past the limit of %u for %s", level,
                             types[kind]->max_level, types[kind]->entry.name);
        SBIP_TRY(sbip_rule_init(&grid->rules[kind], types[kind], (sbip_bell){0}, false, &grid->arena, err));
    }
    SBIP_TRY(list_indices(grid, level, weights, err));
    for (size_t kind = 0; kind < (grid->bells ? 2 : 1); kind++)
        SBIP_TRY(sbip_rule_extend(&grid->rules[kind], level, &grid->arena, err));
    return compute_weights(grid, err);
}

sbip_status sbip_mixed_grid_new(const sbip_rule_type *const types[2], const sbip_bell *bells,
                                size_t dimension, unsigned level, const double *weights, sbip_grid **grid,
                                sbip_error *err) {
    *grid = NULL;
    SBIP_TRY(sbip_check_dimension(dimension, err));
    sbip_arena arena = {0};
    sbip_grid *fresh = sbip_take(&arena, 1, sizeof *fresh);
    SBIP_TRY(sbip_arena_check(&arena, "the grid", err));
    *fresh = (sbip_grid){.arena = arena, .dimension = dimension, .bells = bells, .unit = 1};
    sbip_numerics_enter();
    const sbip_status status = build(fresh, types, level, weights, err);
    sbip_numerics_leave();
    if (status == SBIP_OK)
        *grid = fresh;
    else
        sbip_grid_free(fresh);
    return status;
}

sbip_status sbip_grid_new(const char *rule, size_t dimension, unsigned level, const double *weights,
                          sbip_grid **grid, sbip_error *err) {
    *grid = NULL;
    const sbip_rule_type *type = &sbip_clenshaw_curtis;
    SBIP_TRY(sbip_rule_find(rule, &type, err));
    SBIP_TRY(sbip_mixed_grid_new((const sbip_rule_type *[]){type, type}, NULL, dimension, level, weights,
                                 grid, err));
    if (type->is_normal) (*grid)->unit = SBIP_NORMAL_REACH;
    return SBIP_OK;
}

size_t sbip_grid_size(const sbip_grid *grid) { return grid->first_node[grid->indices.count]; }

const double *sbip_grid_weights(const sbip_grid *grid) { return grid->weights; }

double sbip_grid_weight_sum(const sbip_grid *grid) {
    sbip_sum sum = {0};
    for (size_t i = 0; i < sbip_grid_size(grid); i++) sbip_sum_add(&sum, grid->weights[i]);
    return sbip_sum_value(sum);
}

void sbip_grid_nodes(const sbip_grid *grid, size_t first, size_t count, double *y) {
    size_t block = 0;
    for (size_t above = grid->indices.count; above - block > 1;) {
        const size_t middle = (block + above) / 2;
        *(grid->first_node[middle] <= first ? &block : &above) = middle;
    }
    memset(y, 0, count * grid->dimension * sizeof *y);
    for (size_t node = first; node < first + count; node++, y += grid->dimension) {
        while (grid->first_node[block + 1] <= node) block++;
        const sbip_pair *pairs = sbip_keys_pairs(&grid->indices, block);
        uint32_t place = (uint32_t)(node - grid->first_node[block]);
        for (size_t a = sbip_keys_order(&grid->indices, block); a-- > 0;) {
            const sbip_level *level = level_of(grid, pairs[a]);
            y[sbip_pair_dimension(pairs[a])] =
                grid->unit * grid->rules[kind_of(grid, sbip_pair_dimension(pairs[a]))]
                                 .nodes[level->own_first + place % (uint32_t)level->own_count];
            place /= (uint32_t)level->own_count;
        }
    }
}

void sbip_grid_free(sbip_grid *grid) {
    if (grid) sbip_arena_free(&grid->arena);
}

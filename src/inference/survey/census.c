#include "inference/survey/census.h"

#include <string.h>

#include "core/random.h"

/* Two ends share a basin if their heights and their residuals differ by no more than these. */
#define SAME_HEIGHT 1.0
#define SAME_RESIDUALS 2.0
/* A descent that ends this far above the best basin has missed. */
#define MISS 10.0
/* The logarithm of how many times the best basin's room another may have. */
#define WIDER_BASIN 6.0

enum { FOLDS = 16, FEW_SINGLES = 2, ENOUGH_HITS = 8 };

typedef struct sbip_basin {
    double height, potential;
    double folded[FOLDS]; /* the residuals, summed with random signs, which roughly keeps their distances */
    size_t hits;
} basin;

static bool is_same(const basin *a, const basin *b) {
    double square = 0;
    for (size_t k = 0; k < FOLDS; k++)
        square += (a->folded[k] - b->folded[k]) * (a->folded[k] - b->folded[k]);
    return square <= SAME_RESIDUALS * SAME_RESIDUALS;
}

sbip_status sbip_census_note(sbip_census *census, const sbip_target *target, double height, const double *row,
                             bool is_independent, sbip_arena *arena, sbip_error *err) {
    basin end = {.height = height, .potential = sbip_potential(target, row), .hits = is_independent};
    if (end.potential > SBIP_VOID_RESIDUAL * SBIP_VOID_RESIDUAL / 4) return SBIP_OK;
    sbip_random signs = {0};
    for (size_t k = 0; k < target->residuals; k++)
        end.folded[k % FOLDS] += sbip_random_uniform(&signs) < 0.5 ? row[k] : -row[k];
    size_t place = 0;
    for (size_t i = 0; i < census->count && census->basins[i].height <= height + SAME_HEIGHT; i++) {
        basin *known = &census->basins[i];
        place += known->height <= height;
        if (known->height < height - SAME_HEIGHT || !is_same(known, &end)) continue;
        known->hits += is_independent;
        return SBIP_OK;
    }
    SBIP_RESERVE(arena, census->basins, census->count + 1);
    SBIP_TRY(sbip_arena_check(arena, "the search for modes", err));
    memmove(census->basins + place + 1, census->basins + place, (census->count++ - place) * sizeof end);
    census->basins[place] = end;
    return SBIP_OK;
}

static size_t singles_below(const sbip_census *census, double height) {
    size_t singles = 0;
    for (size_t i = 0; i < census->count && census->basins[i].height <= height; i++)
        singles += census->basins[i].hits == 1;
    return singles;
}

bool sbip_census_is_open(const sbip_census *census, const sbip_target *target) {
    if (singles_below(census, INFINITY) <= FEW_SINGLES) return false;
    const basin *best = census->basins;
    /* A mass of the tolerance squared can move a narrow spread. A best basin that misfits the data may be
     * just one of the crowd. */
    const double rivalry = WIDER_BASIN - 2 * log(target->job->settings->tolerance) +
                           fmax(0, best->potential - (double)target->residuals / 2);
    return best->hits < ENOUGH_HITS || singles_below(census, best->height + rivalry) > FEW_SINGLES;
}

size_t sbip_census_misses(const sbip_census *census) {
    size_t misses = 0;
    for (size_t i = 0; i < census->count; i++)
        if (census->basins[i].height > census->basins->height + MISS) misses += census->basins[i].hits;
    return misses;
}

/* With isotropic inflow, G(xi, xi) is the least of an energy whose terms go as sigma or 1 / sigma. So if two
 * sigmas are within a factor k of each other, so are their forms G, and |G(xi, d) - G'(xi, d)| <= (k - 1)
 * sqrt(G(xi, xi) G(d, d)). Trying u = rho shows that G(xi, xi) is at most that of diffusion. A corrected
 * inflow has no such principle, and gets no bound. */
#include <cblas.h>

#include "problems/fem/range.h"
#include "problems/rte/transport.h"

/* The energy of each trace under diffusion, at the prior's centre. */
static sbip_status find_energies(const sbip_rte *model, sbip_arena *arena, double *energies,
                                 sbip_error *err) {
    sbip_rte limit = *model;
    limit.directions = limit.bundles = 0;
    const size_t n = model->space.nodes;
    double *y = sbip_take(arena, model->box.count, sizeof *y);
    SBIP_TRY(sbip_arena_check(arena, "the checks", err));
    for (size_t j = 0; j < model->box.count; j++) y[j] = sbip_centre(&model->box, j);
    void *workspace;
    SBIP_TRY(sbip_transport_open(&limit, &workspace, err));
    sbip_transport *t = workspace;
    sbip_status status = sbip_transport_factorise(t, y, err);
    for (size_t i = 0; status == SBIP_OK && i < model->sources + model->detectors; i++) {
        status = sbip_transport_shine(t, i, 1, t->lights, err);
        energies[i] = fabs(cblas_ddot((int)n, t->lights->rho, 1, t->lights->current, 1));
    }
    sbip_transport_close(t);
    return status;
}

/* Bounds |e|_Gamma for every e whose entries are at most sqrt(G(xi, xi) G(d, d)) at the centre. */
static sbip_status find_scale(const sbip_rte *model, sbip_whiten *whiten, const void *noise,
                              sbip_arena *arena, double *scale, sbip_error *err) {
    const size_t m = model->sources * model->detectors;
    double *energies = sbip_take(arena, model->sources + model->detectors, sizeof *energies),
           *row = sbip_take(arena, 2 * m, sizeof *row);
    SBIP_TRY(sbip_arena_check(arena, "the checks", err));
    SBIP_TRY(find_energies(model, arena, energies, err));
    double *largest = row + m;
    for (size_t o = 0; o < m; o++) {
        for (size_t k = 0; k < m; k++)
            row[k] =
                k == o
                    ? sqrt(energies[o / model->detectors] * energies[model->sources + o % model->detectors])
                    : 0;
        whiten(noise, 1, row);
        for (size_t k = 0; k < m; k++) largest[k] += fabs(row[k]);
    }
    *scale = cblas_dnrm2((int)m, largest, 1);
    return SBIP_OK;
}

static sbip_status bound(const sbip_rte *model, sbip_whiten *whiten, const void *noise,
                         sbip_truncation *truncation, sbip_arena *arena, sbip_error *err) {
    sbip_variation variation;
    SBIP_TRY(sbip_variation_measure(&(sbip_sampled){model->scattering, model->places, model->sigma},
                                    &model->box, arena, &variation, truncation, err));
    const sbip_extremes whole = variation.kept[model->box.count];
    if (!whiten || !(whole.relative_least > 0) || (model->is_corrected && model->directions)) return SBIP_OK;
    double scale = NAN;
    SBIP_TRY(find_scale(model, whiten, noise, arena, &scale, err));
    truncation->radius = scale * (fmax(1 + whole.relative_drift, 1 / whole.relative_least) - 1);
    /* Diffusion's energy goes as 1 / sigma alone. */
    for (size_t j = 0; j < model->box.count; j++) {
        const double least = fmin(whole.relative_least, variation.kept[j].relative_least);
        if (least > 0)
            truncation->observations[j] =
                scale / whole.relative_least * variation.kept[j].relative_change / least;
    }
    return SBIP_OK;
}

sbip_status sbip_rte_truncation(void *state, const sbip_posedness *posedness, sbip_whiten *whiten,
                                const void *noise, sbip_truncation *truncation, sbip_error *err) {
    sbip_arena arena = {0};
    const sbip_status status =
        bound(state, posedness->verdict == SBIP_WELL_POSED ? whiten : NULL, noise, truncation, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

#include "studies/testimony.h"

#include <gsl/gsl_statistics_double.h>

#include "inference/stand_in/posterior_audit.h"
#include "studies/pair.h"

enum { WITNESSES = 16 };

static sbip_mismatch mismatch_of(const double *errors) {
    const double spread = gsl_stats_sd(errors, 1, WITNESSES);
    return (sbip_mismatch){2 * spread, 2 * hypot(gsl_stats_mean(errors, 1, WITNESSES), spread)};
}

static sbip_status hear(sbip_member *a, sbip_member *b, sbip_survey *survey, double *u, sbip_testimony *heard,
                        sbip_error *err) {
    double volumes[WITNESSES], gaps[2][WITNESSES], potentials[2][WITNESSES], others[WITNESSES];
    SBIP_TRY(sbip_survey_fit(survey, err));
    SBIP_TRY(sbip_draw_posterior_points(survey, 1, WITNESSES, u, volumes, err));
    SBIP_TRY(sbip_find_gaps(&a->exact.target, &b->exact.target, WITNESSES, u, gaps[0], potentials[0], err));
    SBIP_TRY(sbip_find_gaps(a->target, b->target, WITNESSES, u, gaps[1], potentials[1], err));
    for (size_t i = 0; i < WITNESSES; i++) {
        gaps[0][i] -= gaps[1][i];
        potentials[0][i] -= potentials[1][i];
        others[i] = potentials[0][i] - gaps[0][i];
    }
    *heard = (sbip_testimony){mismatch_of(potentials[0]), mismatch_of(others), mismatch_of(gaps[0])};
    return SBIP_OK;
}

sbip_status sbip_hear_witnesses(sbip_family *family, size_t k, sbip_survey *survey, sbip_testimony *heard,
                                sbip_error *err) {
    *heard = (sbip_testimony){0};
    if (!family->is_interpolated) return SBIP_OK;
    double *u = sbip_take(&family->arena, WITNESSES * family->stack.dimension, sizeof *u);
    SBIP_TRY(sbip_arena_check(&family->arena, "an audit", err));
    SBIP_TRY(hear(family->members, &family->members[k], survey, u, heard, err));
    sbip_release(&family->arena, u);
    return SBIP_OK;
}

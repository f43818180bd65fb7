#include "inference/stand_in/interpolation.h"

sbip_status sbip_interpolate_target(sbip_adaptive *adaptive, const sbip_target *target, sbip_integrand rows,
                                    sbip_scaler *scaler, sbip_error *err) {
    rows.dimension = target->dimension;
    rows.type = &sbip_interior_leja;
    if (!rows.bells) rows.bells = target->bells;
    rows.pooled = target->residuals;
    const sbip_strategy strategy = {.goal = SBIP_FUNCTION,
                                    .scaler = scaler,
                                    .threads = target->job->threads,
                                    .seed = target->job->settings->seed};
    return sbip_adaptive_init(adaptive, &rows, &strategy, err);
}

void sbip_scale_row(const sbip_target *target, size_t qois, double residual_scale, double qoi_scale,
                    const double *size, double *scale) {
    const size_t m = target->residuals;
    double field = 0;
    for (size_t o = m; target->qoi_is_field && o < m + qois; o++) field = fmax(field, size[o]);
    for (size_t o = 0; o < m + qois; o++) {
        const double unit = fmax(field, size[o]);
        scale[o] = o < m ? residual_scale : unit > 0 ? qoi_scale / unit : 0;
    }
}

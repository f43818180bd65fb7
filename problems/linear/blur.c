#include "problems/linear/blur.h"

#include <math.h>

#define WIDEST 0.5
/* A weight this far below the largest, in its logarithm, is lost in rounding. */
#define NEGLIGIBLE 45.0

enum { MOST_ENTRIES = 1 << 26 };

/* Weights are relative to that of the nearest value, so that a narrow blur does not underflow. */
static void fill_row(double place, double std, size_t n, double *row) {
    const double centre = place * (double)n - 0.5, width = std * (double)n;
    const double nearest = fabs(centre - round(centre)), reach = nearest + sqrt(2 * NEGLIGIBLE) * width;
    double sum = 0;
    for (long k = lround(floor(centre - reach)); (double)k <= ceil(centre + reach); k++) {
        const double gap = fabs((double)k - centre);
        const double exponent = (gap - nearest) / width * (gap + nearest) / width / 2;
        if (exponent > NEGLIGIBLE) continue;
        const double weight = exp(-exponent);
        row[(k % (long)n + (long)n) % (long)n] += weight;
        sum += weight;
    }
    for (size_t j = 0; j < n; j++) row[j] /= sum;
}

sbip_status sbip_blur_read(sbip_node node, size_t columns, sbip_arena *arena, sbip_dense *matrix,
                           sbip_error *err) {
    SBIP_TRY(sbip_node_keys(node, (const char *[]){"std", "points", NULL}, err));
    const sbip_node width = sbip_node_get(node, "std"), points = sbip_node_get(node, "points");
    double std = 0;
    SBIP_TRY(sbip_node_number(width, &std, err));
    if (std <= 0 || std > WIDEST)
        return sbip_node_fail(width, err, "is a share of the signal's length, above 0 and up to %g, not %g",
                              WIDEST, std);
    *matrix = (sbip_dense){.rows = columns, .columns = columns};
    if (sbip_node_exists(points)) SBIP_TRY(sbip_node_count(points, 1, MOST_ENTRIES, &matrix->rows, err));
    if (matrix->rows > MOST_ENTRIES / columns)
        return sbip_node_fail(node, err, "%zu points times %zu parameters are more than %d entries",
                              matrix->rows, columns, MOST_ENTRIES);
    SBIP_TAKE(arena, matrix->value, matrix->rows * columns);
    SBIP_TRY(sbip_arena_check(arena, "the blur", err));
    for (size_t i = 0; i < matrix->rows; i++)
        fill_row(((double)i + 0.5) / (double)matrix->rows, std, columns, matrix->value + i * columns);
    return SBIP_OK;
}

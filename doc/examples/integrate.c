/* The mean of exp(y1 + y2 / 4 + y3 / 9 + ...) over [-1, 1]^100, by the engine alone. */
#include <math.h>
#include <smolyak-bip/smolyak-bip.h>

enum { DIMENSION = 100 };

static sbip_status integrand(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    (void)user;
    (void)err;
    for (size_t i = 0; i < count; i++, y += DIMENSION) {
        double sum = 0;
        for (size_t j = 1; j <= DIMENSION; j++) sum += y[j - 1] / (double)(j * j);
        f[i] = exp(sum);
    }
    return SBIP_OK;
}

int main(void) {
    double mean = 0, error = 0;
    size_t evaluations = 0;
    sbip_error err;
    const sbip_status status = sbip_integrate(
        DIMENSION, 1, integrand, NULL, &(sbip_options){.tolerance = 1e-7}, &mean, &error, &evaluations, &err);
    if (status == SBIP_OK)
        printf("%.10f +- %.1e from %zu evaluations\n", mean, error, evaluations);
    else
        fprintf(stderr, "%s\n", err.message);
    return (int)status;
}

/* A model for `type: plugin`: a decay curve at three times, and its half-life.
 *   cc -shared -fPIC plugin.c $(pkg-config --cflags --libs smolyak-bip) -lm -o plugin.so */
#include <math.h>
#include <smolyak-bip/model.h>

/* Threads call this at the same time. */
static sbip_status solve(void *workspace, size_t count, const double *y, double *f, sbip_error *err) {
    (void)workspace;
    static const double times[] = {0.5, 1, 2};
    for (size_t i = 0; i < count; i++, y += 2, f += 4) {
        const double amount = y[0], rate = y[1];
        if (rate <= 0) return sbip_fail(err, SBIP_FAILED, "the rate must be positive");
        for (size_t k = 0; k < 3; k++) f[k] = amount * exp(-rate * times[k]);
        f[3] = log(2) / rate;
    }
    return SBIP_OK;
}

sbip_model sbip_plugin = {
    .version = SBIP_MODEL_VERSION,
    .parameters = 2,
    .observations = 3,
    .qois = 1,
    .qoi_names = (const char *const[]){"half-life"},
    .solve = solve,
};

#include <gsl/gsl_integration.h>
#include <gsl/gsl_sort.h>
#include <math.h>
#include <string.h>

#include "tests/calibration/trial.h"

enum { ORDER = 16, EVEN_PANELS = 64, GRADED_PANELS = 70, MOST_LANDMARKS = 8 };

void integrate_line(integrands *f, const void *context, size_t count, double lower, double upper,
                    size_t landmark_count, const double *landmarks, double *integrals) {
    double cuts[EVEN_PANELS + 1 + (MOST_LANDMARKS + 2) * (2 * GRADED_PANELS + 1)],
        values[2 * MOST_PARAMETERS + 1];
    size_t cut_count = 0;
    for (size_t i = 0; i <= EVEN_PANELS; i++)
        cuts[cut_count++] = lower + (upper - lower) * (double)i / EVEN_PANELS;
    for (size_t k = 0; k < landmark_count + 2; k++) {
        const double landmark = k == 0 ? lower : k == 1 ? upper : landmarks[k - 2];
        for (int i = -GRADED_PANELS; i <= GRADED_PANELS; i++) {
            const double cut = landmark + (i ? copysign(pow(1.5, -abs(i)), i) : 0);
            if (cut > lower && cut < upper) cuts[cut_count++] = cut;
        }
    }
    gsl_sort(cuts, 1, cut_count);
    gsl_integration_glfixed_table *gauss = gsl_integration_glfixed_table_alloc(ORDER);
    memset(integrals, 0, count * sizeof *integrals);
    for (size_t panel = 0; panel + 1 < cut_count; panel++) {
        for (size_t i = 0; i < ORDER; i++) {
            double x, w;
            gsl_integration_glfixed_point(cuts[panel], cuts[panel + 1], i, &x, &w, gauss);
            f(context, x, values);
            for (size_t c = 0; c < count; c++) integrals[c] += w * values[c];
        }
    }
    gsl_integration_glfixed_table_free(gauss);
}

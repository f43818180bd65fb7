#include "problems/ode/radau_table.h"

#include <gsl/gsl_sf_legendre.h>
#include <lapacke.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

enum { S = SBIP_STAGES, NEWTON_STEPS = 12, WORK = 64 * S };

static sbip_radau_table table;

/* The nodes are the zeros of P_s - P_(s-1), whose slope is s (P_s + P_(s-1)) / (1 + x). Chebyshev's points of
 * the same kind lie close to them. */
static void find_nodes(double *node, double *weight) {
    for (size_t i = 0; i < S; i++) {
        double x = cos(2 * M_PI * (double)(S - 1 - i) / (2 * S - 1));
        for (int step = 0; step < NEWTON_STEPS; step++) {
            const double high = gsl_sf_legendre_Pl(S, x), low = gsl_sf_legendre_Pl(S - 1, x);
            x -= (1 + x) * (high - low) / (S * (high + low));
        }
        node[i] = (1 + x) / 2;
        weight[i] = node[i] / pow(S * gsl_sf_legendre_Pl(S - 1, x), 2);
    }
}

static double lagrange(const double *node, size_t i, double s) {
    double value = 1;
    for (size_t j = 0; j < S; j++)
        if (j != i) value *= (s - node[j]) / (node[i] - node[j]);
    return value;
}

double sbip_radau_shape(const sbip_radau_table *t, size_t i, double s) {
    return s / t->node[i] * lagrange(t->node, i, s);
}

/* LAPACK reads the rows of A as columns, and a right eigenvector of A is a left one of that. */
static void diagonalise(void) {
    double a[S][S], real[S], imaginary[S], left[S][S], right[S][S], work[WORK];
    memcpy(a, table.integral, sizeof a);
    LAPACKE_dgeev_work(LAPACK_COL_MAJOR, 'V', 'V', S, *a, S, real, imaginary, *right, S, *left, S, work,
                       WORK);
    for (size_t k = 0, pairs = 0; k < S; k++) {
        if (imaginary[k] < 0) continue;
        const bool is_pair = imaginary[k] > 0;
        const size_t mode = is_pair ? ++pairs : 0;
        double complex overlap = 0;
        table.eigenvalue[mode] = real[k] + I * imaginary[k];
        for (size_t i = 0; i < S; i++) {
            table.to_modes[mode][i] = left[k][i] + (is_pair ? I * left[k + 1][i] : 0);
            table.from_modes[i][mode] = right[k][i] - (is_pair ? I * right[k + 1][i] : 0);
            overlap += table.to_modes[mode][i] * table.from_modes[i][mode];
        }
        for (size_t i = 0; i < S; i++) table.from_modes[i][mode] *= (is_pair ? 2 : 1) / overlap;
    }
}

static void fill_table(void) {
    double weight[S];
    find_nodes(table.node, weight);
    for (size_t i = 0; i < S; i++) {
        table.first_slope[i] = lagrange(table.node, i, 0) / table.node[i];
        for (size_t j = 0; j < S; j++)
            for (size_t q = 0; q < S; q++)
                table.integral[i][j] +=
                    table.node[i] * weight[q] * lagrange(table.node, j, table.node[i] * table.node[q]);
    }
    diagonalise();
}

const sbip_radau_table *sbip_radau_coefficients(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return &table;
}

#include "problem/methods.h"

#include <smolyak-bip/problem.h>

static const sbip_entry entries[SBIP_METHODS] = {
    [SBIP_AUTO] = {"auto", "picks a route for the posterior at hand, and audits it", NULL},
    [SBIP_SMOLYAK] = {"smolyak", "a sparse grid on exp(-Phi) itself: adaptive, or of a fixed level", NULL},
    [SBIP_MC] = {"mc", "Monte Carlo: random points of the prior, weighted by the likelihood", NULL},
    [SBIP_QMC] = {"qmc", "the same on scrambled Sobol points", NULL},
    [SBIP_MCMC] = {"mcmc", "Markov chains: adaptive Metropolis, or pCN under a normal prior", NULL},
    [SBIP_LAPLACE] = {"laplace", "an approximation: the normal with the posterior's mode and curvature",
                      NULL},
    [SBIP_LINEARISED] = {"linearised", "an approximation: the normal posterior of the model's tangent", NULL},
    [SBIP_RTO] = {"rto", "for a Besov prior: randomize-then-optimize, with a Metropolis step", NULL},
    [SBIP_GIBBS] = {"gibbs", "for a Besov prior: blocked Gibbs sampling", NULL},
};

const sbip_entry *sbip_method_entry(size_t index) { return index < SBIP_METHODS ? &entries[index] : NULL; }

#include "inference/method.h"

static const sbip_method *const methods[SBIP_METHODS] = {
    [SBIP_AUTO] = &sbip_auto_method,
    [SBIP_SMOLYAK] = &sbip_smolyak_method,
    [SBIP_MC] = &sbip_mc_method,
    [SBIP_QMC] = &sbip_qmc_method,
    [SBIP_MCMC] = &sbip_mcmc_method,
    [SBIP_LAPLACE] = &sbip_laplace_method,
    [SBIP_LINEARISED] = &sbip_linearised_method,
    [SBIP_RTO] = &sbip_rto_method,
    [SBIP_GIBBS] = &sbip_gibbs_method,
};

const sbip_method *sbip_method_at(size_t index) { return methods[index]; }

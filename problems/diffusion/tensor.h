#ifndef SBIP_PROBLEMS_DIFFUSION_TENSOR_H
#define SBIP_PROBLEMS_DIFFUSION_TENSOR_H

#include "problems/diffusion/diffusion.h"

/* Whether the tensor is positive definite at every Gauss point, over the whole prior. */
sbip_status sbip_judge_tensor(const sbip_diffusion *model, sbip_posedness *posedness, sbip_error *err);

#endif

/* The only way from a method to a model: budget -> threads -> finiteness -> model, each an sbip_function. */
#ifndef SBIP_EVALUATE_EVALUATOR_H
#define SBIP_EVALUATE_EVALUATOR_H

#include <smolyak-bip/model.h>

/* Solves at one point, on a workspace of its own. `names` are the parameters', for messages. Outputs that
 * are not finite give SBIP_FAILED. */
sbip_status sbip_solve_once(const sbip_model *model, const char *const *names, const double *y,
                            double *outputs, sbip_error *err);

#endif

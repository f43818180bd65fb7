/* The error of a finished integral, judged by what its last terms turned out to be. The forecast has to be
 * cautious, since it decides when to stop; it is often a thousand times too large. */
#ifndef SBIP_QUADRATURE_HINDSIGHT_H
#define SBIP_QUADRATURE_HINDSIGHT_H

#include "quadrature/tail.h"

/* In the scaled outputs. It knows only the nodes, so it holds only if the audits found nothing amiss. */
double sbip_hindsight_error(const sbip_smolyak *sum, const sbip_tail *tail);

#endif

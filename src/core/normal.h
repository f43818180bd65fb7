/* The standard normal quantile and Student's, a tile at a time. */
#ifndef SBIP_CORE_NORMAL_H
#define SBIP_CORE_NORMAL_H

/* Good to 1e-12 for 1e-150 < p < 1. The arrays hold SBIP_LANES values, and may be the same. */
void sbip_normal_quantiles(const double *p, double *z);

enum { SBIP_STUDENT_FREEDOM = 15 };
/* The same, but good to 1e-8 for 1e-10 < p < 1 - 1e-10. */
void sbip_student_quantiles(const double *p, double *t);

#endif

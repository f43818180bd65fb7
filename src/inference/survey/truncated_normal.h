/* Densities proportional to exp(tilt u - precision u^2 / 2) on [-1, 1], a tile at a time. Each function maps
 * `uniform` to u, or reads u if `uniform` is NULL, and adds the log of its density over the uniform one.
 * Unless `place` is NULL, it gets the distribution function at u. */
#ifndef SBIP_INFERENCE_TRUNCATED_NORMAL_H
#define SBIP_INFERENCE_TRUNCATED_NORMAL_H

/* Far in a tail or nearly flat, it takes a slightly larger precision, with which it stays exact. */
void sbip_truncated_normal(double precision, const double *tilt, const double *uniform, double *u,
                           double *place, double *log_density);

/* The density (1 + tilt u) / 2, which is much cheaper and as good where precision and tilt are small. */
void sbip_tilted_uniform(const double *tilt, const double *uniform, double *u, double *place,
                         double *log_density);

#endif

/* Fields on a mesh: tables at the vertices, and figures. A solid is cut through its middle. */
#ifndef SBIP_STUDIES_FIELDS_H
#define SBIP_STUDIES_FIELDS_H

#include "document/document.h"

/* `mean` and `std` hold each field's values in turn. */
sbip_status sbip_portray_fields(sbip_document *document, const sbip_scene *scene, const double *mean,
                                const double *std, sbip_error *err);

/* The sensitivity kernels at y of a model on the scene's mesh, and with a `count` of 2 of its limit too, at
 * one solve each. A label ends the titles of its model's kernels. */
sbip_status sbip_portray_kernels(sbip_document *document, const sbip_scene *scene, size_t count,
                                 const sbip_model *const *models, const char *const *labels, const double *y,
                                 sbip_error *err);

#endif

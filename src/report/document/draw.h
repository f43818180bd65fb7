/* Runs gnuplot on a figure's script. */
#ifndef SBIP_REPORT_DRAW_H
#define SBIP_REPORT_DRAW_H

#include "core/arena.h"

/* The script and its tables are in `folder`. The image is NULL after a failure, and if there is no gnuplot,
 * which is none. */
sbip_status sbip_draw(const char *folder, const char *script, sbip_arena *arena, const char **image,
                      sbip_error *err);

#endif

/* The connected pieces of a mesh. One that has no prescribed vertex floats: only a reaction fixes u there. */
#ifndef SBIP_PROBLEMS_DIFFUSION_PIECES_H
#define SBIP_PROBLEMS_DIFFUSION_PIECES_H

#include "problems/diffusion/diffusion.h"

typedef struct {
    size_t count; /* of all pieces */
    size_t loose; /* a vertex of a floating piece that has no reaction, or SIZE_MAX */
    bool is_weak; /* rounding might hide the reaction of some floating piece */
} sbip_pieces;

/* The scatter must be there. */
sbip_status sbip_pieces_survey(const sbip_diffusion *model, sbip_pieces *pieces, sbip_error *err);

#endif

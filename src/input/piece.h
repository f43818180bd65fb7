/* What the translation of formulas hands to their evaluation. */
#ifndef SBIP_INPUT_PIECE_H
#define SBIP_INPUT_PIECE_H

#include "input/formula.h"

enum { SBIP_SLOT_LENGTH = 24 };

/* In the text, `_k` is entry k of an array that holds the variables and then the pieces' values. */
typedef struct sbip_piece {
    const char *text;
    /* A piece that rests mostly keeps its last value, and one that recurs has had its value before. */
    enum { SBIP_FLEETING, SBIP_RESTS, SBIP_RECURS } habit;
    size_t input[2]; /* those depend on no variables but these, which may be the same */
} sbip_piece;

/* A function that formulas may call. One of the three pointers is set. */
typedef struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
    double (*of_many)(const double *, int);
} sbip_builtin;

/* In any letter case. NULL for an unknown name. */
const sbip_builtin *sbip_find_builtin(const char *name);

/* Checks that the pieces from `first` on can be evaluated. A failure is reported at `node`. */
sbip_status sbip_try_pieces(const sbip_formulas *f, size_t first, sbip_node node, sbip_error *err);

#endif

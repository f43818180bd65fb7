/* Formulas in named variables, such as 0.5*sin(j*pi*x1)/j^2. */
#ifndef SBIP_INPUT_FORMULA_H
#define SBIP_INPUT_FORMULA_H

#include "input/node.h"

/* Checked formulas that share their variables. Once read they do not change, and threads may share them. */
typedef struct {
    size_t count, variables;
    const char **text; /* count: as the user wrote them */
    bool *uses;        /* variables: true where some formula names the variable */
    double cost;       /* nanoseconds to evaluate all of them once, roughly */
    /* Hints for speed, to be set before any formula is added. The first `restless` variables change all the
     * time, and the others seldom; 0 says nothing. With `sweeps_grid` the former take the same values again
     * and again. */
    size_t restless;
    bool sweeps_grid;

    sbip_arena *arena;
    struct sbip_variable *by_name;
    size_t pieces;
    struct sbip_piece *piece; /* pieces: what muparser is given */
    size_t *end;              /* count: one past each formula's last piece */
} sbip_formulas;

/* An empty set. The names and the arena must outlive it. */
sbip_status sbip_formulas_init(size_t variables, const char *const *names, sbip_arena *arena,
                               sbip_formulas *formulas, sbip_error *err);
/* Appends one formula. */
sbip_status sbip_formulas_add(sbip_formulas *formulas, sbip_node node, sbip_error *err);
/* Appends every formula of a list. A lone formula is a list of one, and an absent node an empty list. */
sbip_status sbip_formulas_add_list(sbip_formulas *formulas, sbip_node node, sbip_error *err);

/* Whether a formula would read all of `text` as one name. */
bool sbip_formula_is_name(const char *text);
/* Whether formulas use `name` for a function or a constant. */
bool sbip_formula_reserves(const char *name);

/* Evaluates a set of formulas, for one thread at a time. */
typedef struct {
    double *variables; /* the caller sets these */
    const sbip_formulas *formulas;
    void **parser;
    struct sbip_memo *memo, *latest; /* a table for the pieces that recur, and an entry for each that rests */
    sbip_arena arena;
} sbip_calculator;

/* Close the calculator even after a failure. Closing one that is all zero does nothing. */
sbip_status sbip_calculator_open(const sbip_formulas *formulas, sbip_calculator *calculator, sbip_error *err);
double sbip_calculate(const sbip_calculator *calculator, size_t formula);
void sbip_calculator_close(sbip_calculator *calculator);

#endif

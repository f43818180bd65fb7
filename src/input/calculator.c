/* Evaluates the pieces of translated formulas, with muparser. */
#include <math.h>
#include <muParserDLL.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/names.h"
#include "input/memo.h"
#include "input/piece.h"

/* ---- Functions ---- */

static double square(double x) { return x * x; }
static double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

/* Unlike fmin and fmax, these keep a NaN, so that it is noticed. */
static double least(const double *x, int count) {
    double best = x[0];
    for (int i = 1; i < count; i++) best = x[i] < best || isnan(x[i]) ? x[i] : best;
    return best;
}

static double greatest(const double *x, int count) {
    double best = x[0];
    for (int i = 1; i < count; i++) best = x[i] > best || isnan(x[i]) ? x[i] : best;
    return best;
}

static const sbip_builtin functions[] = {
    {"sin", .of_one = sin},     {"cos", .of_one = cos},       {"tan", .of_one = tan},
    {"asin", .of_one = asin},   {"acos", .of_one = acos},     {"atan", .of_one = atan},
    {"sinh", .of_one = sinh},   {"cosh", .of_one = cosh},     {"tanh", .of_one = tanh},
    {"asinh", .of_one = asinh}, {"acosh", .of_one = acosh},   {"atanh", .of_one = atanh},
    {"exp", .of_one = exp},     {"log", .of_one = log},       {"log10", .of_one = log10},
    {"log2", .of_one = log2},   {"sqrt", .of_one = sqrt},     {"abs", .of_one = fabs},
    {"floor", .of_one = floor}, {"ceil", .of_one = ceil},     {"sign", .of_one = sign},
    {"erf", .of_one = erf},     {"erfc", .of_one = erfc},     {"atan2", .of_two = atan2},
    {"min", .of_many = least},  {"max", .of_many = greatest},
};

const sbip_builtin *sbip_find_builtin(const char *name) {
    for (size_t i = 0; i < SBIP_COUNT(functions); i++)
        if (sbip_same_name(name, functions[i].name)) return &functions[i];
    return NULL;
}

bool sbip_formula_reserves(const char *name) {
    const sbip_builtin *function = sbip_find_builtin(name);
    return strcmp(name, function ? function->name : "pi") == 0;
}

/* ---- muparser ---- */

static void define_slots(muParserHandle_t parser, const char *piece, double *slots, size_t stride) {
    for (const char *mark = strchr(piece, '_'); mark; mark = strchr(mark + 1, '_')) {
        const size_t slot = strtoul(mark + 1, NULL, 10);
        char name[SBIP_SLOT_LENGTH];
        snprintf(name, sizeof name, "_%zu", slot);
        mupDefineVar(parser, name, slots + slot * stride);
    }
}

/* NULL if muparser refuses the piece. */
static muParserHandle_t compile(const char *piece, double *slots, size_t stride) {
    muParserHandle_t parser = NULL;
#pragma omp critical(sbip_muparser)
    {
        parser = mupCreate(muBASETYPE_FLOAT);
        mupClearFun(parser);
        for (const sbip_builtin *f = functions; f < functions + SBIP_COUNT(functions); f++) {
            if (!strstr(piece, f->name)) continue;
            if (f->of_one) mupDefineFun1(parser, f->name, f->of_one, true);
            if (f->of_two) mupDefineFun2(parser, f->name, f->of_two, true);
            if (f->of_many) mupDefineMultFun(parser, f->name, f->of_many, false);
        }
        mupDefinePostfixOprt(parser, "~", square, true);
        mupDefineConst(parser, "pi", M_PI);
        define_slots(parser, piece, slots, stride);
        mupSetExpr(parser, piece);
        mupEval(parser); /* the first evaluation parses */
    }
    if (!mupError(parser)) return parser;
    mupRelease(parser);
    return NULL;
}

/* After translation, all that muparser can refuse is a number such as 1e999. */
sbip_status sbip_try_pieces(const sbip_formulas *f, size_t first, sbip_node node, sbip_error *err) {
    double every_slot = 0;
    for (size_t p = first; p < f->pieces; p++) {
        muParserHandle_t parser = compile(f->piece[p].text, &every_slot, 0);
        if (!parser) return sbip_node_fail(node, err, "the formula holds a number that is out of range");
        mupRelease(parser);
    }
    return SBIP_OK;
}

/* ---- Calculators ---- */

/* What muparser allocates for a piece, roughly. It aborts if there is no memory. */
enum { PARSER_BYTES = 4096, CHARACTER_BYTES = 64 };

sbip_status sbip_calculator_open(const sbip_formulas *formulas, sbip_calculator *calculator,
                                 sbip_error *err) {
    *calculator = (sbip_calculator){.formulas = formulas};
    SBIP_TAKE(&calculator->arena, calculator->variables, formulas->variables + formulas->pieces);
    SBIP_TAKE(&calculator->arena, calculator->parser, formulas->pieces);
    SBIP_TAKE(&calculator->arena, calculator->memo, formulas->sweeps_grid ? SBIP_MEMO_SIZE : 0);
    SBIP_TAKE(&calculator->arena, calculator->latest, formulas->restless ? formulas->pieces : 0);
    double bytes = 0;
    for (size_t p = 0; p < formulas->pieces; p++)
        bytes += PARSER_BYTES + CHARACTER_BYTES * (double)strlen(formulas->piece[p].text);
    sbip_book(&calculator->arena, bytes);
    SBIP_TRY(sbip_arena_check(&calculator->arena, "formulas", err));
    for (size_t p = 0; p < formulas->pieces; p++) {
        calculator->parser[p] = compile(formulas->piece[p].text, calculator->variables, 1);
        if (!calculator->parser[p]) return sbip_fail(err, SBIP_FAILED, "muparser could not load a formula");
    }
    return SBIP_OK;
}

static double evaluate_piece(const sbip_calculator *calculator, size_t p) {
    const sbip_piece *piece = &calculator->formulas->piece[p];
    if (piece->habit == SBIP_FLEETING) return mupEval(calculator->parser[p]);
    const sbip_memo key =
        sbip_memo_key(p, calculator->variables[piece->input[0]], calculator->variables[piece->input[1]]);
    sbip_memo *entry =
        piece->habit == SBIP_RESTS ? &calculator->latest[p] : &calculator->memo[sbip_memo_place(key)];
    if (!sbip_memo_claim(entry, key)) entry->result = mupEval(calculator->parser[p]);
    return entry->result;
}

double sbip_calculate(const sbip_calculator *calculator, size_t formula) {
    const sbip_formulas *f = calculator->formulas;
    double value = 0;
    for (size_t p = formula ? f->end[formula - 1] : 0; p < f->end[formula]; p++)
        value = calculator->variables[f->variables + p] = evaluate_piece(calculator, p);
    return value;
}

void sbip_calculator_close(sbip_calculator *calculator) {
    for (size_t p = 0; calculator->parser && p < calculator->formulas->pieces; p++)
        if (calculator->parser[p]) mupRelease(calculator->parser[p]);
    sbip_arena_free(&calculator->arena);
    *calculator = (sbip_calculator){0};
}

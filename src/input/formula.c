/* muparser does the arithmetic, on a translation of the user's text. Translating first lets us
 *  - refuse what muparser would read in a surprising way: `y1 = 2`, `1,5`, `0 < x1 < 1`;
 *  - cut a long sum or product into pieces, since muparser stops at 20,000 characters and parses in
 *    quadratic time. Each piece is a left operand, so the order of the arithmetic stays as written;
 *  - square by a multiplication, which is several times faster than pow;
 *  - make a call or a power a piece of its own if its few values can be remembered: j^1.5, or sin(j*pi*x1)
 *    on a grid. */
#include "input/formula.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/names.h"
#include "input/piece.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define BLANKS " \t\r\n"

enum { PIECE_LENGTH = 500, MUPARSER_LENGTH = 20000, MAX_DEPTH = 256 };

/* Nanoseconds in muparser's interpreter. */
static const double STEP_COST = 1, CALL_COST = 8, POWER_COST = 15, PIECE_COST = 4;

/* ---- Translation ---- */

typedef struct sbip_variable {
    const char *name;
    size_t index;
} variable;

static int compare_names(const void *a, const void *b) {
    return strcmp(((const variable *)a)->name, ((const variable *)b)->name);
}

/* The lowest and the highest of the variables that a part of a formula names. */
typedef struct {
    size_t first, last;
    bool has_any, has_others;
} inputs;

static void add_input(inputs *set, size_t index) {
    if (!set->has_any) *set = (inputs){index, index, true, false};
    set->has_others |= set->first < set->last && index != set->first && index != set->last;
    set->first = sbip_min(set->first, index);
    set->last = sbip_max(set->last, index);
}

static void join_inputs(inputs *set, inputs more) {
    if (!more.has_any) return;
    add_input(set, more.first);
    add_input(set, more.last);
    set->has_others |= more.has_others;
}

/* An operand of a product, without its sign. */
typedef struct {
    size_t start; /* in the output */
    double cost;  /* of all formulas, before it */
    inputs inputs;
    bool is_open, is_costly; /* the latter if it is a call or a power */
} factor;

/* The whole formula, or the inside of a pair of brackets. */
typedef struct {
    const sbip_builtin *called;
    size_t commas;
    bool compared;
    inputs inputs;
    factor factor;       /* the current one */
    size_t sum, product; /* where the current sum and its last term begin in the output */
} level;

typedef struct {
    sbip_formulas *formulas;
    sbip_node node;
    const char *next;
    bool wants_value;
    char *out, *word;
    size_t length, depth;
    level levels[MAX_DEPTH];
} translator;

static const char *skip_blanks(const char *text) { return text + strspn(text, BLANKS); }

static sbip_status refuse(const translator *t, const char *cause, sbip_error *err) {
    if (!*t->next) return sbip_node_fail(t->node, err, "%s at the end of the formula", cause);
    return sbip_node_fail(t->node, err, "%s at \"%.24s\"", cause, t->next);
}

static sbip_status refuse_brackets(const translator *t, sbip_error *err) {
    return sbip_node_fail(t->node, err,
                          "the formula's brackets do not match. Inside [...] or {...}, YAML ends a value at "
                          "a comma, so quote a formula that has one: \"max(a, b)\"");
}

static void copy(translator *t, size_t length) {
    memcpy(t->out + t->length, t->next, length);
    t->length += length;
    t->next += length;
}

static void write_name(translator *t, const char *name) {
    t->length = (size_t)(stpcpy(t->out + t->length, name) - t->out);
}

static void write_slot(translator *t, size_t slot) {
    t->length += (size_t)snprintf(t->out + t->length, SBIP_SLOT_LENGTH, "_%zu", slot);
}

/* Moves the output from `start` on into a piece, and leaves the name of its value there. */
static sbip_status cut_piece(translator *t, size_t start, sbip_error *err) {
    sbip_formulas *f = t->formulas;
    if (t->length - start >= MUPARSER_LENGTH)
        return sbip_node_fail(t->node, err,
                              "the formula is too long. Sums and products may have any length, but a list of "
                              "arguments or a nest of brackets must stay below %d characters",
                              MUPARSER_LENGTH);
    const char *piece = sbip_print(f->arena, "%.*s", (int)(t->length - start), t->out + start);
    SBIP_RESERVE(f->arena, f->piece, f->pieces + 1);
    SBIP_TRY(sbip_arena_check(f->arena, "a formula", err));
    t->length = start;
    write_slot(t, f->variables + f->pieces);
    f->piece[f->pieces++] = (sbip_piece){.text = piece};
    f->cost += PIECE_COST;
    return SBIP_OK;
}

/* The length of the unsigned decimal number that begins `text`, or 0. */
static size_t number_length(const char *text) {
    const size_t whole = strspn(text, DIGITS), point = text[whole] == '.';
    const size_t length = whole + point + strspn(text + whole + point, DIGITS);
    if (length == point) return 0;
    if (!text[length] || !strchr("eEdD", text[length])) return length;
    const size_t marks = 1 + (size_t)(text[length + 1] == '+' || text[length + 1] == '-');
    const size_t exponent = strspn(text + length + marks, DIGITS);
    return exponent ? length + marks + exponent : length;
}

static sbip_status open_bracket(translator *t, const sbip_builtin *called, sbip_error *err) {
    if (t->depth + 1 == MAX_DEPTH) return refuse(t, "brackets nest too deeply", err);
    copy(t, 1);
    t->levels[++t->depth] = (level){.called = called, .sum = t->length, .product = t->length};
    return SBIP_OK;
}

/* A factor recurs all over a grid if it sees one axis, and at most one other variable. */
static sbip_status end_factor(translator *t, level *here, sbip_error *err) {
    sbip_formulas *f = t->formulas;
    const factor ended = here->factor;
    const inputs used = ended.inputs;
    here->factor = (factor){0};
    join_inputs(&here->inputs, used);
    if (!f->restless || !ended.is_costly || !used.has_any || used.has_others) return SBIP_OK;
    const bool rests = used.first >= f->restless,
               recurs = f->sweeps_grid && (used.first == used.last || used.last >= f->restless);
    if (!rests && !recurs) return SBIP_OK;
    if (rests) f->cost = ended.cost;
    SBIP_TRY(cut_piece(t, ended.start, err));
    sbip_piece *piece = &f->piece[f->pieces - 1];
    *piece = (sbip_piece){piece->text, rests ? SBIP_RESTS : SBIP_RECURS, {used.first, used.last}};
    return SBIP_OK;
}

static sbip_status close_bracket(translator *t, sbip_error *err) {
    if (t->depth == 0) return refuse_brackets(t, err);
    const level *inside = &t->levels[t->depth--];
    const sbip_builtin *called = inside->called;
    if (called && !called->of_many && inside->commas != (called->of_two ? 1 : 0))
        return sbip_node_fail(t->node, err, "%s takes %s", called->name,
                              called->of_two ? "two arguments" : "one argument");
    copy(t, 1);
    join_inputs(&t->levels[t->depth].factor.inputs, inside->inputs);
    t->levels[t->depth].factor.is_costly |= called != NULL;
    return SBIP_OK;
}

static sbip_status refuse_name(const translator *t, sbip_error *err) {
    const sbip_formulas *f = t->formulas;
    if (*t->next == '(') return sbip_node_fail(t->node, err, "unknown function %.64s", t->word);
    const bool many = f->variables > 8;
    char known[512] = "";
    for (size_t i = 0; i < f->variables; i++) {
        if (many && f->by_name[i].index > 0 && f->by_name[i].index < f->variables - 1) continue;
        const size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%.40s%s", f->by_name[i].name,
                 many && !used ? " ... " : ", ");
    }
    return sbip_node_fail(t->node, err, "unknown name %.64s; this formula may use %spi", t->word, known);
}

bool sbip_formula_is_name(const char *text) {
    return strspn(text, LETTERS) > 0 && !text[strspn(text, LETTERS DIGITS)];
}

static sbip_status read_name(translator *t, sbip_error *err) {
    sbip_formulas *f = t->formulas;
    const size_t length = strspn(t->next, LETTERS DIGITS);
    memcpy(t->word, t->next, length);
    t->word[length] = '\0';
    t->next = skip_blanks(t->next + length);
    /* Functions and pi may be in any letter case, unless a variable has that name. */
    const variable key = {.name = t->word};
    const variable *found = sbip_formula_reserves(t->word)
                                ? NULL
                                : bsearch(&key, f->by_name, f->variables, sizeof key, compare_names);
    const sbip_builtin *called = found ? NULL : sbip_find_builtin(t->word);
    if (called) {
        write_name(t, called->name);
        f->cost += CALL_COST;
        if (*t->next == '(') return open_bracket(t, called, err);
        return sbip_node_fail(t->node, err, "%s needs its argument in brackets", called->name);
    }
    t->wants_value = false;
    if (!found && sbip_same_name(t->word, "pi")) {
        write_name(t, "pi");
        return SBIP_OK;
    }
    if (!found) return refuse_name(t, err);
    f->uses[found->index] = true;
    add_input(&t->levels[t->depth].factor.inputs, found->index);
    write_slot(t, found->index);
    return SBIP_OK;
}

static sbip_status read_value(translator *t, sbip_error *err) {
    bool negative = false;
    for (; *t->next == '+' || *t->next == '-'; t->next = skip_blanks(t->next + 1))
        negative ^= *t->next == '-';
    if (negative) t->out[t->length++] = '-';
    factor *current = &t->levels[t->depth].factor;
    if (!current->is_open)
        *current = (factor){.start = t->length, .cost = t->formulas->cost, .is_open = true};
    if (*t->next == '(') return open_bracket(t, NULL, err);
    if (strspn(t->next, LETTERS)) return read_name(t, err);
    const size_t length = number_length(t->next);
    if (!length) return refuse(t, "a number, a name or a bracket is expected", err);
    copy(t, length);
    for (char *c = t->out + t->length - length; c < t->out + t->length; c++)
        if (*c == 'd' || *c == 'D') *c = 'e';
    t->wants_value = false;
    return SBIP_OK;
}

static void read_power(translator *t) {
    const char *exponent = skip_blanks(t->next + 1);
    if (*exponent == '2' && number_length(exponent) == 1 && *skip_blanks(exponent + 1) != '^') {
        t->out[t->length++] = '~';
        t->next = exponent + 1;
        t->wants_value = false;
        return;
    }
    t->formulas->cost += POWER_COST;
    t->levels[t->depth].factor.is_costly = true;
    copy(t, 1);
}

static sbip_status read_comparison(translator *t, level *here, sbip_error *err) {
    const size_t length = t->next[1] == '=' ? 2 : 1;
    if (length == 1 && (*t->next == '=' || *t->next == '!'))
        return refuse(t, "the comparisons are < <= > >= == !=, and a formula cannot assign; see the sign",
                      err);
    if (here->compared)
        return refuse(t, "write a < x < b as (a < x)*(x < b); a second comparison begins", err);
    copy(t, length);
    here->compared = true;
    here->sum = here->product = t->length;
    return SBIP_OK;
}

static sbip_status read_comma(translator *t, level *here, sbip_error *err) {
    if (!here->called) return refuse(t, "decimals take a point; a comma stands outside a function", err);
    copy(t, 1);
    here->commas++;
    here->compared = false;
    here->sum = here->product = t->length;
    return SBIP_OK;
}

static sbip_status read_arithmetic(translator *t, level *here, sbip_error *err) {
    if (!strncmp(t->next, "**", 2)) return refuse(t, "a power is written a^b, not as", err);
    const bool adds = *t->next == '+' || *t->next == '-';
    const size_t start = adds ? here->sum : here->product;
    if (t->length - start > PIECE_LENGTH) SBIP_TRY(cut_piece(t, start, err));
    copy(t, 1);
    if (adds) here->product = t->length;
    return SBIP_OK;
}

static sbip_status read_operator(translator *t, sbip_error *err) {
    level *here = &t->levels[t->depth];
    if (*t->next != '^') SBIP_TRY(end_factor(t, here, err));
    t->formulas->cost += STEP_COST;
    t->wants_value = *t->next != ')';
    if (*t->next == ')') return close_bracket(t, err);
    if (*t->next == ',') return read_comma(t, here, err);
    if (strchr("+-*/", *t->next)) return read_arithmetic(t, here, err);
    if (strchr("<>=!", *t->next)) return read_comparison(t, here, err);
    if (*t->next != '^') return refuse(t, "one of + - * / ^ or a comparison is expected", err);
    read_power(t);
    return SBIP_OK;
}

static sbip_status translate(translator *t, sbip_error *err) {
    for (t->next = skip_blanks(t->next); *t->next || t->wants_value; t->next = skip_blanks(t->next))
        SBIP_TRY(t->wants_value ? read_value(t, err) : read_operator(t, err));
    if (t->depth) return refuse_brackets(t, err);
    SBIP_TRY(end_factor(t, t->levels, err));
    return cut_piece(t, 0, err);
}

/* ---- Sets of formulas ---- */

sbip_status sbip_formulas_init(size_t variables, const char *const *names, sbip_arena *arena,
                               sbip_formulas *formulas, sbip_error *err) {
    *formulas = (sbip_formulas){.variables = variables, .arena = arena};
    SBIP_TAKE(arena, formulas->uses, variables);
    SBIP_TAKE(arena, formulas->by_name, variables);
    SBIP_TRY(sbip_arena_check(arena, "a formula", err));
    for (size_t i = 0; i < variables; i++) formulas->by_name[i] = (variable){names[i], i};
    qsort(formulas->by_name, variables, sizeof(variable), compare_names);
    return SBIP_OK;
}

sbip_status sbip_formulas_add(sbip_formulas *formulas, sbip_node node, sbip_error *err) {
    translator t = {.formulas = formulas, .node = node, .wants_value = true};
    SBIP_TRY(sbip_node_text(node, &t.next, err));
    sbip_arena *arena = formulas->arena;
    const size_t length = strlen(t.next), first = formulas->pieces;
    const char *text = sbip_print(arena, "%s", t.next);
    SBIP_TAKE(arena, t.word, length + 1);
    SBIP_TAKE(arena, t.out,
              (length / 2 + 2) * SBIP_SLOT_LENGTH); /* at most every other character is a name */
    SBIP_RESERVE(arena, formulas->text, formulas->count + 1);
    SBIP_RESERVE(arena, formulas->end, formulas->count + 1);
    SBIP_TRY(sbip_arena_check(arena, "a formula", err));
    SBIP_TRY(translate(&t, err));
    sbip_release(arena, t.word);
    sbip_release(arena, t.out);
    formulas->text[formulas->count] = text;
    formulas->end[formulas->count++] = formulas->pieces;
    return sbip_try_pieces(formulas, first, node, err);
}

sbip_status sbip_formulas_add_list(sbip_formulas *formulas, sbip_node node, sbip_error *err) {
    for (size_t i = 0; i < sbip_list_size(node); i++)
        SBIP_TRY(sbip_formulas_add(formulas, sbip_list_item(node, i), err));
    return SBIP_OK;
}

#include "problems/analytic.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define MARKS BLANKS "+-*/^(),<>=!"

typedef struct {
    sbip_smoothness form;
    bool is_nonzero; /* over the whole box */
} term;

/* To divide by a constant that is zero fails at every point, so it hides nothing. */
static const term constant = {SBIP_CONSTANT, true}, unknown = {SBIP_MAYBE_ROUGH, false};

/* The text is a valid formula. Reading stops at the first part whose form is unknown. */
typedef struct {
    const sbip_unknowns *unknowns;
    const char *next;
} reader;

static sbip_smoothness later(sbip_smoothness a, sbip_smoothness b) { return a > b ? a : b; }

/* The form of an entire function's value. */
static sbip_smoothness bent(sbip_smoothness form) {
    return form == SBIP_AFFINE_IN_STATES ? SBIP_ANALYTIC : form;
}

static bool takes(reader *r, char mark) {
    r->next += strspn(r->next, BLANKS);
    if (*r->next != mark) return false;
    r->next++;
    return true;
}

static bool spells(const char *word, size_t length, const char *name) {
    return !strncmp(word, name, length) && !name[length];
}

static term name_of(const sbip_unknowns *u, const char *word, size_t length) {
    for (size_t i = 0; i < u->states; i++)
        if (spells(word, length, u->state_names[i])) return (term){SBIP_AFFINE_IN_STATES, false};
    for (size_t j = 0; j < u->box->count; j++)
        if (spells(word, length, u->box->names[j]))
            return (term){SBIP_STATELESS, u->box->lower[j] > 0 || u->box->upper[j] < 0};
    return u->time && spells(word, length, u->time) ? (term){SBIP_STATELESS, false} : constant;
}

/* Goes past the closing bracket, if no unknown comes before it. */
static bool skips_constants(reader *r) {
    const char *next = r->next;
    for (size_t depth = 1; depth && *next;) {
        const size_t length = strcspn(next, MARKS);
        if (length && name_of(r->unknowns, next, length).form != SBIP_CONSTANT) return false;
        if (*next == '(') depth++;
        if (*next == ')') depth--;
        next += sbip_max(length, 1);
    }
    r->next = next;
    return true;
}

static term read_sum(reader *r);

static term read_brackets(reader *r) {
    if (skips_constants(r)) return constant;
    const term inside = read_sum(r);
    return takes(r, ')') ? inside : unknown;
}

static term read_number(reader *r) {
    r->next += strspn(r->next, DIGITS ".");
    if (*r->next == 'e' || *r->next == 'E') r->next += 2 + strspn(r->next + 2, DIGITS);
    return constant;
}

static term read_name(reader *r) {
    static const char *const entire[] = {"exp", "sin", "cos", "sinh", "cosh"};
    const char *word = r->next;
    const size_t length = strcspn(word, MARKS);
    r->next += length;
    if (!takes(r, '(')) return name_of(r->unknowns, word, length);
    if (skips_constants(r)) return constant;
    for (size_t k = 0; k < SBIP_COUNT(entire); k++)
        if (spells(word, length, entire[k])) return (term){bent(read_brackets(r).form), k == 0};
    return unknown;
}

static term read_operand(reader *r) {
    while (takes(r, '-') || takes(r, '+')) continue;
    return takes(r, '(') ? read_brackets(r) : strspn(r->next, DIGITS ".") ? read_number(r) : read_name(r);
}

/* Of an unknown, only a whole number is known as an exponent. */
static term read_power(reader *r) {
    const term base = read_operand(r);
    if (!takes(r, '^')) return base;
    if (base.form == SBIP_CONSTANT) return read_operand(r).form == SBIP_CONSTANT ? constant : unknown;
    r->next += strspn(r->next, BLANKS);
    const size_t digits = strspn(r->next, DIGITS);
    if (digits == 0 || digits != strcspn(r->next, MARKS)) return unknown;
    r->next += digits;
    return (term){bent(base.form), base.is_nonzero};
}

static term read_product(reader *r) {
    term product = read_power(r);
    while (product.form != SBIP_MAYBE_ROUGH) {
        const bool divides = takes(r, '/');
        if (!divides && !takes(r, '*')) break;
        const term factor = read_power(r);
        if (divides && !factor.is_nonzero) return unknown;
        const sbip_smoothness form = later(product.form, factor.form);
        const bool scales = product.form <= SBIP_STATELESS || factor.form <= SBIP_STATELESS;
        product = (term){scales ? form : bent(form), product.is_nonzero && factor.is_nonzero};
    }
    return product;
}

static term read_sum(reader *r) {
    term sum = read_product(r);
    while (sum.form != SBIP_MAYBE_ROUGH && (takes(r, '+') || takes(r, '-')))
        sum = (term){later(sum.form, read_product(r).form), false};
    return sum;
}

sbip_smoothness sbip_smoothness_of(const sbip_unknowns *unknowns, size_t count, const char *const *formulas) {
    sbip_smoothness form = SBIP_CONSTANT;
    for (size_t k = 0; k < count; k++) {
        reader r = {unknowns, formulas[k]};
        form = later(form, read_sum(&r).form);
        if (*r.next) return SBIP_MAYBE_ROUGH;
    }
    return form;
}

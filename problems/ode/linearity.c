#include "problems/ode/linearity.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define MARKS BLANKS "+-*/^(),<>=!"

typedef struct {
    sbip_ode_form form;
    bool is_nonzero; /* over the whole box */
} term;

static const term unknown = {SBIP_ODE_UNKNOWN, false};

/* The text is a valid formula. Reading stops at the first part whose form is unknown. */
typedef struct {
    const sbip_ode_equations *equations;
    const sbip_parameters *box;
    const char *next;
} reader;

static sbip_ode_form later(sbip_ode_form a, sbip_ode_form b) { return a > b ? a : b; }

/* The form of an entire function's value. */
static sbip_ode_form bent(sbip_ode_form form) { return form == SBIP_ODE_AFFINE ? SBIP_ODE_ANALYTIC : form; }

static bool takes(reader *r, char mark) {
    r->next += strspn(r->next, BLANKS);
    if (*r->next != mark) return false;
    r->next++;
    return true;
}

static bool spells(const char *word, size_t length, const char *name) {
    return !strncmp(word, name, length) && !name[length];
}

static term read_sum(reader *r);

static term read_brackets(reader *r) {
    const term inside = read_sum(r);
    return takes(r, ')') ? inside : unknown;
}

static term read_number(reader *r) {
    const size_t length = strspn(r->next, DIGITS ".");
    const bool is_nonzero = strspn(r->next, "0.") < length;
    r->next += length;
    if (*r->next == 'e' || *r->next == 'E') r->next += 2 + strspn(r->next + 2, DIGITS);
    return (term){SBIP_ODE_FREE, is_nonzero};
}

static term read_name(reader *r) {
    static const char *const entire[] = {"exp", "sin", "cos", "sinh", "cosh"};
    const char *word = r->next;
    const size_t length = strcspn(word, MARKS), states = r->equations->states;
    r->next += length;
    if (takes(r, '(')) {
        for (size_t k = 0; k < SBIP_COUNT(entire); k++)
            if (spells(word, length, entire[k])) return (term){bent(read_brackets(r).form), k == 0};
        return unknown;
    }
    for (size_t i = 0; i < states; i++)
        if (spells(word, length, r->equations->names[i])) return (term){SBIP_ODE_AFFINE, false};
    for (size_t j = 0; j < r->box->count; j++)
        if (spells(word, length, r->box->names[j]))
            return (term){SBIP_ODE_FREE, r->box->lower[j] > 0 || r->box->upper[j] < 0};
    return (term){SBIP_ODE_FREE, spells(word, length, "pi")};
}

/* Only a whole number is known as an exponent. */
static term read_power(reader *r) {
    while (takes(r, '-') || takes(r, '+')) continue;
    const term base = takes(r, '(')                 ? read_brackets(r)
                      : strspn(r->next, DIGITS ".") ? read_number(r)
                                                    : read_name(r);
    if (!takes(r, '^')) return base;
    r->next += strspn(r->next, BLANKS);
    const size_t digits = strspn(r->next, DIGITS);
    if (digits == 0 || digits != strcspn(r->next, MARKS)) return unknown;
    r->next += digits;
    return (term){bent(base.form), base.is_nonzero};
}

static term read_product(reader *r) {
    term product = read_power(r);
    while (product.form != SBIP_ODE_UNKNOWN) {
        const bool divides = takes(r, '/');
        if (!divides && !takes(r, '*')) break;
        const term factor = read_power(r);
        if (divides && !factor.is_nonzero) return unknown;
        const sbip_ode_form form = later(product.form, factor.form);
        const bool scales = product.form == SBIP_ODE_FREE || factor.form == SBIP_ODE_FREE;
        product = (term){scales ? form : bent(form), product.is_nonzero && factor.is_nonzero};
    }
    return product;
}

static term read_sum(reader *r) {
    term sum = read_product(r);
    while (sum.form != SBIP_ODE_UNKNOWN && (takes(r, '+') || takes(r, '-')))
        sum = (term){later(sum.form, read_product(r).form), false};
    return sum;
}

sbip_ode_form sbip_ode_form_of(const sbip_ode_equations *equations, const sbip_parameters *box, size_t first,
                               size_t end) {
    sbip_ode_form form = SBIP_ODE_FREE;
    for (size_t k = first; k < end; k++) {
        reader r = {equations, box, equations->formulas.text[k]};
        form = later(form, read_sum(&r).form);
        if (*r.next) return SBIP_ODE_UNKNOWN;
    }
    return form;
}

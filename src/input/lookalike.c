#include "input/lookalike.h"

#include <string.h>

#include "core/names.h"
#include "core/status.h"
#include "core/utf8.h"

/* Characters that are no letters, and may stand before a number. */
static bool is_symbol(unsigned code) {
    if (code < 0x80) return code && strchr(" \t\"'+-.,;<>=~$([{", (int)code);
    const bool is_latin_sign = code < 0xC0 && code != 0xB5; /* in UTF-8 or Windows-1252, but for micro */
    const bool is_dash_currency_or_operator = code >= 0x2000 && code < 0x2300;
    return is_latin_sign || is_dash_currency_or_operator || code == 0xFEFF;
}

bool sbip_starts_like_number(const char *text) {
    for (unsigned code = 0;;) {
        text += sbip_max(sbip_utf8_read(text, &code), 1);
        if (!is_symbol(code)) return (code >= '0' && code <= '9') || (code >= 0xFF10 && code <= 0xFF19);
    }
}

/* In every language it is a word in capitals, which holds a slash or ends in ! or ?. */
bool sbip_starts_with_fault(const char *text) {
    if (*text++ != '#') return false;
    size_t length = 0;
    while ((text[length] >= 'A' && text[length] <= 'Z') || (unsigned char)text[length] > 0x7F ||
           (length > 0 && text[length] && strchr("/0._", text[length])))
        length++;
    if (length >= 3 && (text[length] == '!' || text[length] == '?')) return true;
    const bool is_short_word = length <= 5 && strchr(",; \t\r\n", text[length]);
    return is_short_word && (memchr(text, '/', length) || (length == 2 && strncmp(text, "NV", 2) == 0));
}

bool sbip_looks_like_value(const char *cell) {
    static const char *const missing[] = {"nan", "inf",  "infinity", "na",      "<na>",
                                          "n/a", "null", "none",     "missing", NULL};
    size_t index = 0;
    const char *word = cell + strspn(cell, "+-.?*"); /* Fortran fills a field that overflows with stars */
    const bool is_libreoffice_fault = strncmp(cell, "Err:", 4) == 0;
    return sbip_starts_like_number(cell) || sbip_starts_with_fault(cell) || is_libreoffice_fault ||
           (*cell && !*word) || sbip_find_name(word, missing, &index);
}

static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/* Compares the letters alone, in any case. */
static bool spells_one_of(const char *text, size_t length, const char *const *words) {
    char letters[24] = "";
    size_t count = 0, index = 0;
    for (size_t i = 0; i < length && count + 1 < sizeof letters; i++)
        if (is_letter(text[i])) letters[count++] = text[i];
    return sbip_find_name(letters, words, &index);
}

bool sbip_looks_like_no_result(const char *text, size_t length) {
    static const char *const words[] = {
        "na",          "nd",         "bd",           "bdl",         "blq",
        "bql",         "bloq",       "belowlod",     "belowloq",    "nondetect",
        "notdetected", "undetected", "undetermined", "notmeasured", "notavailable",
        "nodata",      "novalue",    "pending",      "tbd",         "unknown",
        "invalid",     "failed",     "lost",         "nil",         "overflow",
        "overrange",   NULL};
    const bool is_past_limit = (*text == '<' || *text == '>') && length > 1 && text[length - 1] != '>';
    return is_past_limit || spells_one_of(text, length, words);
}

static bool is_si_symbol(const char *text) {
    static const char *const symbols[] = {"m",  "g",   "s",   "A",  "K",  "mol", "cd",  "Hz",  "N",
                                          "Pa", "J",   "W",   "C",  "V",  "F",   "Ohm", "ohm", "S",
                                          "Wb", "T",   "H",   "Bq", "Gy", "Sv",  "L",   "l",   "M",
                                          "eV", "bar", "rad", "Wh", "Ah", "Nm",  "cal", NULL};
    for (const char *const *symbol = symbols; *symbol; symbol++)
        if (strcmp(text, *symbol) == 0) return true;
    return false;
}

bool sbip_looks_like_unit(const char *cell) {
    static const char *const names[] = {
        "sec",     "second", "seconds", "min",   "minute", "minutes", "h",        "hr",
        "hrs",     "hour",   "hours",   "d",     "day",    "days",    "week",     "weeks",
        "yr",      "year",   "years",   "meter", "meters", "metre",   "metres",   "in",
        "inch",    "ft",     "lb",      "lbs",   "lbf",    "gram",    "grams",    "psi",
        "atm",     "torr",   "mmHg",    "deg",   "degC",   "degF",    "degree",   "degrees",
        "celsius", "kelvin", "volt",    "volts", "amps",   "watts",   "dB",       "rpm",
        "ppm",     "ppb",    "percent", "count", "counts", "cps",     "au",       "arb",
        "px",      "m2",     "m3",      "mm2",   "cm2",    "cm3",     "unitless", "dimensionless",
        NULL};
    static const char *const signs[] = {
        "/",    "%",    "^",    "(",        "[",        "\xB0",
        "\xB2", "\xB3", "\xB5", "\xCE\xBC", "\xCE\xA9", "a.u"}; /* with degree, square, cube, micro and ohm */
    size_t index = 0;
    for (size_t i = 0; i < SBIP_COUNT(signs); i++)
        if (strstr(cell, signs[i])) return true;
    return sbip_find_name(cell, names, &index) || is_si_symbol(cell) ||
           (*cell && strchr("pnumcdhkMG", *cell) && is_si_symbol(cell + 1));
}

/* ---- Labels ---- */

/* Steps over the last word, of `length` letters, and finds the next. */
static bool next_word(const char **word, size_t *length) {
    for (*word += *length; **word && !is_letter(**word);) ++*word;
    for (*length = 0; is_letter((*word)[*length]);) ++*length;
    return *length > 0;
}

bool sbip_names_control(const char *cell) {
    static const char *const words[] = {"control",   "ctrl",      "ctl",   "blank",   "vehicle",
                                        "untreated", "placebo",   "mock",  "sham",    "ntc",
                                        "dmso",      "kontrolle", "blanc", "blanco",  "negative",
                                        "positive",  "neg",       "pos",   "solvent", NULL};
    size_t length = 0, count = 0;
    for (; next_word(&cell, &length); count++)
        if (!spells_one_of(cell, length, words)) return false;
    return count > 0;
}

/* The English words that may as well qualify a noun. */
static const char *const QUALIFIERS[] = {"total", "sum", "mean", "average", "overall", NULL};

static sbip_meaning word_meaning(const char *word, size_t length) {
    static const char *const summaries[] = {
        "totals", "subtotal", "grandtotal", "sums",   "avg",        "median", "stdev",    "stddev", "summe",
        "gesamt", "somme",    "moyenne",    "totale", "mittelwert", "suma",   "promedio", NULL};
    static const char *const statistics[] = {"sd", "std", "deviation", "se", "sem", "cv", "min", "max", NULL};
    static const char *const grades[] = {"excellent", "good", "fair", "poor", "bad", NULL};
    if (spells_one_of(word, length, QUALIFIERS) || spells_one_of(word, length, summaries))
        return SBIP_SUMMARY;
    if (spells_one_of(word, length, statistics)) return SBIP_STATISTIC;
    return spells_one_of(word, length, grades) ? SBIP_GRADE : SBIP_PLAIN;
}

sbip_meaning sbip_note_meaning(const char *cell) {
    if (sbip_same_name(cell, "average")) return SBIP_AVERAGE;
    const sbip_meaning meaning = word_meaning(cell, strlen(cell));
    return meaning == SBIP_STATISTIC ? SBIP_PLAIN : meaning;
}

/* A qualifier, and then what it qualifies. */
static bool starts_compound(const char *word) {
    static const char *const sequels[] = {
        "of",      "for",  "all",  "per",       "by",  "over",  "across", "and",       "w",      "with",
        "without", "excl", "incl", "excluding", "row", "value", "values", "including", "result", NULL};
    size_t length = 0;
    if (!next_word(&word, &length) || !spells_one_of(word, length, QUALIFIERS)) return false;
    if (!word[length] || !strchr(" _-", word[length]) || !is_letter(word[length + 1])) return false;
    return next_word(&word, &length) && !spells_one_of(word, length, sequels);
}

sbip_meaning sbip_label_meaning(const char *cell) {
    if (sbip_same_name(cell, "average")) return SBIP_AVERAGE;
    sbip_meaning most = SBIP_PLAIN;
    size_t length = 0, suspects = 0;
    for (const char *word = cell; next_word(&word, &length);) {
        const sbip_meaning meaning = word_meaning(word, length);
        suspects += meaning >= SBIP_STATISTIC;
        if (meaning > most) most = meaning;
    }
    return suspects == 1 && starts_compound(cell) ? SBIP_COMPOUND : most;
}

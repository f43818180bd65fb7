"""Prints the JSON Schema of the problem file. tests/installed/test_schema.py holds it to the program.

The program takes keys and choices in any letter case, null for an absent key, and numbers in quotes. JSON Schema
has no switch for any of these, so the functions at the top spell them out.
"""
from __future__ import annotations

import json
from typing import Any

Schema = dict[str, Any]

# The second form is Fortran's for an exponent of three digits: 0.125-100.
NUMERAL = r"^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eEdD][+-]?[0-9]+)?|[0-9]*\.[0-9]{3,}[+-][1-3][0-9]{2})$"
NAME = "^[A-Za-z_][A-Za-z0-9_]*$"
MOST_PARAMETERS = 10_000

definitions: dict[str, Schema] = {}

# ---- Building blocks ----


def any_case(*words: str) -> str:
    spelt = ("".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in word) for word in words)
    return f"^({'|'.join(spelt)})$"


def about(description: str, schema: Schema, **more: Any) -> Schema:
    return {"description": description, **schema, **more}


def define(name: str, schema: Schema) -> Schema:
    """Files the schema, with null allowed, and gives a reference to it."""
    definitions[name] = {**schema, "type": [*schema["type"], "null"]}
    return {"$ref": f"#/definitions/{name}"}


def either(*forms: Schema) -> Schema:
    """For forms of different JSON types. Each keyword binds one type, so they can share a schema."""
    merged = {key: value for form in forms for key, value in form.items()}
    return {**merged, "type": [kind for form in forms for kind in form["type"]]}


def number(**bounds: float) -> Schema:
    return {"type": ["number", "string"], "pattern": NUMERAL, **bounds}


def whole(least: int, most: int = 2**64 - 1) -> Schema:
    return {**number(minimum=least, maximum=most), "type": ["integer", "string"]}


def power_of_two(most: int) -> Schema:
    return {**whole(1, most), "if": {"type": "number"}, "then": {"enum": [2**n for n in range(most.bit_length())]}}


def choice(*words: str) -> Schema:
    return {"type": ["string"], "if": {"not": {"pattern": any_case(*words)}}, "then": {"enum": list(words)},
            "examples": list(words)}


def list_of(item: Schema, **limits: Any) -> Schema:
    return {"type": ["array"], "items": item, **limits}


def map_of(value: Schema, **limits: Any) -> Schema:
    return {"type": ["object"], "additionalProperties": value, **limits}


def holds(key: str, value: Schema | None = None) -> Schema:
    """A map that has the key, with such a value."""
    spelt = any_case(key)
    return {"type": "object", "not": {"propertyNames": {"not": {"pattern": spelt}}},
            "patternProperties": {spelt: value or {"not": {"type": "null"}}}}


def needs(*keys: str) -> Schema:
    """One of the keys at least. An editor explains `required` well, and `not` badly."""
    missing = {"required": [keys[0]], "properties": {keys[0]: {"not": {"type": "null"}}}}
    return {"if": {"not": {"anyOf": [holds(key) for key in keys]}}, "then": missing}


def bars(*keys: str) -> Schema:
    """The YAML language server shows errorMessage, and other readers pass over it."""
    refusal = {"type": "null", "errorMessage": "This key does not go with the others here."}
    return {"patternProperties": {any_case(*keys): refusal}}


def given(key: str, then: Schema) -> Schema:
    return {"if": holds(key), "then": then}


def keys(name: str, members: dict[str, Schema], *rules: Schema) -> Schema:
    """A map with these keys and no others. Editors offer `properties`, and the patterns admit other cases."""
    places = {key: define(f"{name}.{key}", member) for key, member in members.items()}
    return {"type": ["object"], "title": name, "properties": places, "additionalProperties": False,
            "patternProperties": {f"^(?!{key}$){any_case(key)[1:]}": place for key, place in places.items()},
            **({"allOf": list(rules)} if rules else {})}


def shared(name: str, schema: Schema) -> Schema:
    """A form that many keys take, written once. Draft 7 ignores what stands beside a $ref, so that is wrapped."""
    return {"type": schema["type"], "allOf": [define(name, schema)]}


# ---- Values ----

TEXT: Schema = {"type": ["string", "number", "boolean"], "minLength": 1}
FORMULA: Schema = {"type": ["string", "number"], "minLength": 1}
FORMULAS = either(FORMULA, list_of(FORMULA))
SOME_FORMULAS = {**FORMULAS, "minItems": 1}

TABLE_KEYS = {
    "file": about("A table or a Matrix Market file, relative to the problem file.", TEXT),
    "column": about("The column to take, by its name or its number from 1; or a list of them.",
                    either(TEXT, list_of(TEXT, minItems=1))),
}
TABLE = keys("table", TABLE_KEYS, needs("file"))


def inline_or_named(length: Schema | None = None, **bounds: float) -> Schema:
    """Numbers as a list or as rows, one number, or the name of a file. `length` binds a plain list."""
    row = list_of(number(**bounds), minItems=1)
    inline = {"type": ["array"], "minItems": 1, "if": {"items": [{"type": "array"}]}, "then": {"items": row},
              "else": {**row, **(length or {})}}
    takes_one = (length or {}).get("minItems", 1) == 1
    return either(inline, {"type": ["number"] if takes_one else [], **bounds}, {"type": ["string"], "minLength": 1})


def numbers(name: str, length: Schema | None = None, **bounds: float) -> Schema:
    return shared(name, either(inline_or_named(length, **bounds), TABLE))


NUMBERS = numbers("numbers")
POSITIVE = numbers("positive-numbers", exclusiveMinimum=0)
TIMES = numbers("times", minimum=0)
TOLERANCE = number(minimum=1e-14, exclusiveMaximum=1)
METHOD = choice("auto", "smolyak", "mc", "qmc", "mcmc", "laplace", "linearised", "rto", "gibbs")

SPAN = {
    "first": about("The number of the parameter that the first mode takes.", whole(1, MOST_PARAMETERS), default=1),
    "count": about("The most modes to use.", whole(1, MOST_PARAMETERS)),
}
FIELD_KEYS = {
    "mean": about("The field at y = 0: a formula in x1, x2, x3.", FORMULA),
    "modes": about("What each parameter multiplies: one formula in j = 1, 2, ..., or a list.", FORMULAS),
    "form": about("affine: mean + sum of y_j * mode_j. exp: the exponential of that.", choice("affine", "exp"),
                  default="affine"),
    **SPAN,
}
FIELD = shared("field", either(FORMULA, keys("field", FIELD_KEYS, needs("mean"))))
FUNCTIONALS = shared("functionals", keys("functionals", {
    "points": about("Places at which to take the value: a row for each.", NUMBERS),
    "integrals": about("Weights, as formulas in x1, x2, x3. Each gives a weighted integral.", FORMULAS),
}))

# ---- Models ----

models: dict[str, Schema] = {}


def model(name: str, members: dict[str, Schema], *rules: Schema) -> None:
    models[name] = keys(name, {"type": about("The kind of model.", TEXT), **members}, *rules)


TENSOR = {entry: about(f"Entry ({entry[1]}, {entry[2]}) of a symmetric tensor: a field.", FIELD)
          for entry in ("a11", "a12", "a22", "a13", "a23", "a33")}
COEFFICIENT = keys("coefficient", {**FIELD_KEYS, **TENSOR}, {
    "if": {"anyOf": [holds(entry) for entry in TENSOR]},
    "then": {**needs("a11"), **bars(*FIELD_KEYS)},
    "else": needs("mean"),
})
SHAPE = choice("interval", "square", "cube")
GMSH_FILE = {"type": "string", "pattern": "[./]"}

model("diffusion", {
    "domain": about("A box of side 1, or a Gmsh file such as part.msh.", SHAPE,
                    **{"if": {"not": {"anyOf": [SHAPE["if"]["not"], GMSH_FILE]}}}),
    "cells": about("Cells on each side of a box.", whole(2)),
    "subdivide": about("Cuts each edge of a Gmsh mesh into this many parts: a power of 2.", power_of_two(1024)),
    "gauss_points": about("Gauss points in each direction of each cell.", whole(1, 20), default=2),
    "coefficient": about("a in -div(a grad u): a field, or a tensor of fields.", either(FORMULA, COEFFICIENT)),
    "reaction": about("c in the term c u: a field of any sign.", FIELD),
    "source": about("The right-hand side: a field.", FIELD),
    "boundary": about("u on the boundary: a field.", FIELD, default=0),
    "flux": about("Parts of the boundary, such as left, each with its field a grad u . n.", map_of(FIELD)),
    "displacement": about("Moves each vertex: a formula for each direction, in space and the parameters.",
                          SOME_FORMULAS, maxItems=3),
    "time": about("Adds du/dt.", keys("time", {
        "initial": about("u at t = 0: a field.", FIELD),
        "steps": about("Equal steps to the last time.", whole(1, 10**7)),
        "at": about("The times of the outputs.", TIMES),
    }, needs("initial"), needs("steps"), needs("at"))),
    "observe": about("What the data measure of u.", FUNCTIONALS),
    "qoi": about("The quantities of interest; by default u at every vertex.", FUNCTIONALS),
}, needs("domain"), needs("coefficient"), needs("source", "boundary", "flux", "time"),
    {"if": holds("domain", GMSH_FILE), "then": bars("cells"), "else": {**needs("cells"), **bars("subdivide")}})

MODES = either({"type": ["string"], "pattern": r"\{j\}"}, list_of(NUMBERS))

model("linear-system", {
    "mean": about("The square matrix at y = 0.", NUMBERS),
    "modes": about("A matrix for each parameter: a list, or a pattern of files such as A{j}.mtx.", MODES),
    "rhs": about("The right-hand side: a vector, or a mean with modes.", either(inline_or_named(), keys("rhs", {
        **TABLE_KEYS,
        "mean": about("The vector at y = 0.", NUMBERS),
        "modes": about("A list of vectors, or a pattern of files such as b{j}.csv.", MODES),
        **SPAN,
    }, {"if": holds("modes"), "then": {**needs("mean"), **bars(*TABLE_KEYS)},
        "else": {**needs("file"), **bars("mean", *SPAN)}}))),
    "observe": about("A matrix that gives the observations from x; by default the identity.", NUMBERS),
    "qoi": about("A matrix that gives the quantities of interest from x; by default the identity.", NUMBERS),
}, needs("mean"), needs("rhs"), {"if": {"not": holds("rhs", holds("modes"))}, "then": needs("modes")})

model("rte", {
    "domain": about("A slab, or the unit square.", choice("interval", "square")),
    "cells": about("Cells on each side.", whole(1, 100_000)),
    "angles": about("Directions in each half-range or quadrant.", whole(2, 512), default=8),
    "knudsen": about("The Knudsen number, from 1e-12; or 0 for the diffusion limit.", number(minimum=0, maximum=1e4)),
    "inflow": about("The entering light.", choice("isotropic", "corrected"), default="isotropic"),
    "scattering": about("The scattering coefficient: a field.", FIELD),
    "sources": about("The light on the boundary: a formula for each source.", SOME_FORMULAS),
    "detectors": about("The weights of the boundary's current: a formula for each detector.", SOME_FORMULAS),
    "qoi": about("Quantities of the scattering; by default its value at every vertex.", FUNCTIONALS),
}, *map(needs, ("domain", "cells", "knudsen", "scattering", "sources", "detectors")))

STATE = keys("state", {
    "initial": about("The value at t = 0: a formula in the parameters and the other states.", FORMULA),
    "rate": about("The derivative: a formula in t, the states and the parameters.", FORMULA),
}, needs("initial"), needs("rate"))
READINGS = shared("readings", keys("readings", {
    "at": about("The times, in any order.", TIMES),
    "values": about("The formulas to take at each time.", SOME_FORMULAS),
}, needs("at"), needs("values")))

model("ode", {
    "states": about("Each state's name, with its initial value and its rate.",
                    map_of(STATE, minProperties=1, maxProperties=2000, propertyNames={"pattern": NAME})),
    "observe": about("What the data measure.", READINGS),
    "qoi": about("The quantities of interest.", READINGS),
    "accuracy": about("The relative accuracy of a solve.", number(minimum=1e-14, maximum=0.1), default=1e-10),
    "max_steps": about("The most steps from 0 to the last time.", whole(1, 10**9), default=250_000),
}, needs("states"), needs("observe", "qoi"))

model("formula", {
    "observe": about("A formula in the parameters for each datum.", FORMULAS),
    "qoi": about("A formula in the parameters for each quantity of interest.", FORMULAS),
}, needs("observe", "qoi"))

model("linear", {
    "matrix": about("M in G(y) = M y, with a column for each parameter.", NUMBERS),
    "blur": about("A Gaussian blur of a periodic signal, in place of the matrix.", keys("blur", {
        "std": about("The blur's deviation, as a share of the signal's length.",
                     number(exclusiveMinimum=0, maximum=0.5)),
        "points": about("The number of observations; by default that of the parameters.", whole(1, 2**26)),
    }, needs("std"))),
    "qoi": about("A matrix that gives the quantities of interest from y.", NUMBERS),
}, needs("matrix", "blur"), given("matrix", bars("blur")))

ANYTHING: Schema = {"type": [*TEXT["type"], "array", "object"]}
REVISION = {"revision": about("Any text. Changing it tells a store that the model has changed.", ANYTHING)}
REMOTE = {
    "observations": about("How many outputs meet the data. The rest are quantities of interest.", whole(0)),
    "timeout": about("Seconds for one point.", number(exclusiveMinimum=0, maximum=2e6), default=3600),
    **REVISION,
}

model("command", {
    "run": about("A program and its arguments. It reads a line of parameters, and answers a line of outputs.",
                 either(TEXT, list_of({"type": TEXT["type"]}, minItems=1))),
    **REMOTE,
}, needs("run"))

model("umbridge", {
    "url": about("The address of a UM-Bridge server.",
                 {"type": ["string"], "pattern": "^[hH][tT][tT][pP][sS]?://[^ ?#]+$"}),
    "name": about("The model on that server; needed if it has several.", TEXT),
    "config": about("Sent with each request: a map, or the text of a JSON object.",
                    {"type": ["object", "string"], "pattern": r"^\{"}),
    **REMOTE,
}, needs("url"))

model("plugin", {
    "library": about("A shared object that defines sbip_plugin, relative to the problem file.", TEXT),
    **REVISION,
}, needs("library"))

MODEL = {
    **keys("model", {"type": about("The kind of model; `smolyak-bip init TYPE` prints a file for each.",
                                   choice(*models))},
           needs("type"),
           *({"if": holds("type", {"type": "string", "pattern": any_case(name)}), "then": members}
             for name, members in models.items())),
    "additionalProperties": True,
}

# ---- The rest of the file ----

DISTRIBUTION = {
    "range": about("The lower and the upper end of a uniform prior.",
                   numbers("range", {"minItems": 2, "maxItems": 2}), default=[-1, 1]),
    "normal": about("A normal prior.", shared("normal", keys("normal", {
        "mean": about("One value, or one for each parameter.", NUMBERS, default=0),
        "std": about("One standard deviation, or one for each parameter.", POSITIVE, default=1),
        "covariance": about("A positive definite matrix over all the parameters.", NUMBERS),
    }, given("std", bars("covariance"))))),
}
PARAMETER = keys("parameter", {
    "name": about("What formulas and results call it.", {"type": ["string"], "pattern": NAME, "maxLength": 63}),
    **DISTRIBUTION,
}, given("range", bars("normal")))
BESOV = keys("besov", {
    "s": about("The smoothness.", number(exclusiveMinimum=0)),
    "p": about("1 favours few large coefficients, and 2 is normal.", number(minimum=1, maximum=100)),
    "wavelet": about("Haar's wavelet, or one of Daubechies'.", choice("haar", *(f"db{n}" for n in range(1, 11))),
                     default="haar"),
    "scale": about("Multiplies the prior's draws.", number(minimum=1e-100, maximum=1e100), default=1),
}, needs("s"), needs("p"))
PARAMETERS = either(whole(1, MOST_PARAMETERS), list_of(PARAMETER, minItems=1, maxItems=MOST_PARAMETERS), keys(
    "parameters", {
        "count": about("The number of parameters y1, y2, ...; for a Besov prior, a power of 2 up to 8,192.",
                       whole(1, MOST_PARAMETERS)),
        **DISTRIBUTION,
        "besov": about("A Besov prior on the signal of a linear model.", BESOV),
    }, needs("count"), given("range", bars("normal")),
    given("besov", {"allOf": [bars(*DISTRIBUTION), {"patternProperties": {any_case("count"): power_of_two(8192)}}]})))

DATA = either(inline_or_named(), keys("data", {
    **TABLE_KEYS,
    "truth": about("Makes synthetic data: the model at these parameters, plus noise.", NUMBERS),
    "seed": about("The seed of that noise.", whole(0), default=0),
}, needs("file", "truth"), given("file", bars("truth", "seed")), given("truth", bars("column"))))

NOISE = keys("noise", {
    "std": about("One standard deviation, or one for each observation.", POSITIVE),
    "covariance": about("A symmetric, positive definite matrix.", NUMBERS),
    "relative": about("The standard deviation, over the data's root mean square.", number(exclusiveMinimum=0)),
}, needs("std", "covariance", "relative"), given("std", bars("covariance", "relative")),
    given("covariance", bars("relative")))

METHOD_SETTINGS = keys("method", {
    "type": about("The method; `smolyak-bip list` describes each.", METHOD, default="auto"),
    "tolerance": about("The error allowed in log Z and in the scaled means.", TOLERANCE, default=1e-3),
    "max_solves": about("The most solves: by default 1e7, or 1e4 for a model of your own.", whole(1, 2**63 - 1)),
    "rule": about("The one-dimensional rule of a sparse grid.", choice(
        "clenshaw-curtis", "gauss-patterson", "gauss-legendre", "leja", "gauss-hermite", "weighted-leja")),
    "level": about("A fixed grid in place of an adaptive one; 0 is one point.", whole(0, 1000)),
    "weights": about("For a fixed grid, one for each parameter: a larger weight means fewer levels.", POSITIVE),
    "samples": about("The draws that a sampler keeps; by default as the tolerance needs.", whole(2, 2**34)),
    "seed": about("The seed of the method's random numbers.", whole(0), default=0),
}, given("weights", needs("level")))

SOME: Schema = {"maxItems": 64, "uniqueItems": True}
SEVERAL = {**SOME, "minItems": 2}
ASSIGNMENT: Schema = {"type": ["string"], "pattern": "="}
STUDY = keys("study", {
    "methods": about("convergence: the methods to compare.", either(METHOD, list_of(METHOD, minItems=1, maxItems=8))),
    "max_solves": about("convergence: the largest budget.", whole(128, 2**32)),
    "repeats": about("convergence: a sampler's runs for each budget.", whole(1, 10_000), default=16),
    "cases": about("convergence: a name for each panel, with its list of KEY=VALUE.",
                   map_of(either(ASSIGNMENT, list_of(ASSIGNMENT), {"type": ["null"]}), minProperties=1,
                          maxProperties=12)),
    "terms": about("truncation: the numbers of terms to keep.",
                   numbers("terms", SOME, minimum=0, maximum=MOST_PARAMETERS - 1, multipleOf=1)),
    "direction": about("stability: the direction in which the data move.", NUMBERS),
    "sizes": about("stability: how far they move.", numbers("sizes", SOME, minimum=-1e100, maximum=1e100)),
    "cells": about("mesh: the values of model.cells, or of model.subdivide.",
                   numbers("meshes", SEVERAL, minimum=1, maximum=1e9, multipleOf=1)),
    "scales": about("small-noise: factors on the noise's deviation.",
                    numbers("scales", SEVERAL, minimum=1e-12, maximum=1e12)),
    "truth": about("multilevel: the parameters at which measurements are drawn.", NUMBERS),
    "knudsen": about("diffusion-limit: the Knudsen numbers.",
                     numbers("knudsen-numbers", SOME, minimum=1e-12, maximum=1e4)),
    "tolerance": about("truncation, multilevel, diffusion-limit: by default the method's.", TOLERANCE),
})

PROBLEM = keys("problem", {
    "model": about("The map from the parameters to the observations and the quantities of interest.", MODEL),
    "parameters": about("The prior: a count, a count with its distribution, or a list of parameters.", PARAMETERS),
    "data": about("The measurements, a row for each repeat. Without them, a run gives the prior's moments.", DATA),
    "noise": about("The Gaussian noise on the data.", NOISE),
    "method": about("The method, its accuracy and its budget.", METHOD_SETTINGS),
    "study": about("The settings of the studies.", STUDY),
}, needs("model"), needs("parameters"), given("data", needs("noise")))

print(json.dumps({"$schema": "http://json-schema.org/draft-07/schema#", **PROBLEM, "definitions": definitions},
                 indent=1))

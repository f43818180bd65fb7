"""The JSON Schema accepts what the program accepts, and refuses what it refuses wherever a schema can tell.

SBIP_MUTANTS sets how many of the mutated files are tried; the largest useful number is some thousands.
"""
import contextlib
import json
import os
import random
import re
import shutil
import unittest
from collections import defaultdict

import jsonschema
import markdown
import yaml
from installation import (ABSENT, EXAMPLES, PREFIX, PROGRAM, SOURCES, attempt, build_example_plugin, example_server,
                          listed, main, output, scratch)

SCHEMA = json.loads((PREFIX / "share/smolyak-bip/problem.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
UNKNOWN = "zzzzzzzz"
DELETED = object()
# The keys of these maps are the user's own.
OPEN_MAPS = ("states", "flux", "cases", "config")

BEYOND_A_SCHEMA = "|".join([
    # what a file, a program or a server holds
    "cannot read|cannot load|no column|no program|one of the models|takes 2 parameters|asks for 3 observations",
    # what a formula or a number means
    "unknown name|ill posed|scattering must be positive|outside the domain|below the upper end|must be symmetric",
    "positive definite|for double precision|has the length 0",
    # sizes that must fit each other
    r"\d x \d|per parameter|has length|coordinates|need as many|the matrix has|no observations|a(22|33): is missing",
    "(first|count): expected a whole number from 1 to [12],|terms: expected whole numbers from 0 to 1,",
    # what one study needs
    "this study compares posteriors|neither data nor a qoi",
])


class Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, as YAML 1.2 and editors do."""


Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^[-+]?[0-9.]+[eE][-+]?[0-9]+$"), "-+.0123456789")


def places(value, path=()):
    yield path, value
    if isinstance(value, (dict, list)):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[step], (*path, step))


def changed(value, path, new):
    if not path:
        return new
    copy = value.copy()
    if len(path) > 1:
        copy[path[0]] = changed(value[path[0]], path[1:], new)
    elif new is DELETED:
        del copy[path[0]]
    else:
        copy[path[0]] = new
    return copy


def schema_parts(keyword):
    return [part for _, part in places(SCHEMA) if isinstance(part, dict) and keyword in part]


def closed_maps():
    return {part["title"]: set(part["properties"]) for part in schema_parts("title")
            if part["additionalProperties"] is False}


def complaint(problem, keyword, path):
    """The part of the schema that holds this keyword against that place."""
    return next((error.schema for error in VALIDATOR.iter_errors(problem)
                 if error.validator == keyword and tuple(error.path) == path), None)


def suggested(message):
    return set(re.split(", | or ", message.rpartition("; expected ")[2].strip()))


def mutations(problem):
    """Each is a path, and what takes its place."""
    for path, value in places(problem):
        if isinstance(value, dict) and not (path and path[-1] in OPEN_MAPS):
            yield path, {**value, UNKNOWN: 1}
            yield from ((path, {k.upper() if k == key else k: v for k, v in value.items()}) for key in value)
        if isinstance(value, str):
            yield path, value.upper()
        if isinstance(value, (int, float)):
            yield from ((path, new) for new in (str(value), -1, 0, 0.5, 1e30))
        if path:
            yield from ((path, new) for new in (DELETED, None, UNKNOWN, 3, [], [value], {}))


class Files(unittest.TestCase):
    def test_the_schema_is_sound_and_describes_every_key(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        for title, keys in closed_maps().items():
            for key in keys:
                self.assertTrue(SCHEMA["definitions"][f"{title}.{key}"]["description"].endswith("."))

    def test_every_example_and_starter_is_valid(self):
        texts = [example.read_text() for example in EXAMPLES.rglob("*.yaml")]
        for text in texts + [output(PROGRAM, "init", name) for name in listed("models")]:
            VALIDATOR.validate(yaml.load(text, Loader))

    def test_every_yaml_block_of_the_manual_is_valid(self):
        rest = {"model": {"type": "formula", "qoi": "y1"}, "parameters": 1}
        for page in markdown.PAGES:
            for block in markdown.blocks(page):
                if block.language == "yaml":
                    VALIDATOR.validate({**rest, **(yaml.load(block.text, Loader) or {})})

    def test_it_has_every_key_that_the_sources_ask_for(self):
        # A key that selects another form of its map, as `a11` does, shows in no message.
        sources = "".join(path.read_text() for top in ("src", "problems") for path in (SOURCES / top).rglob("*.c"))
        asked = set(re.findall(r'sbip_node_get\([^;"]*"(\w+)"\)', sources))
        self.assertIn("truth", asked)
        self.assertEqual(asked.difference(*closed_maps().values()), set())


@unittest.skipIf("libcurl" in ABSENT, "the schema describes a build with every model")
class Agreement(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.folder = stack.enter_context(scratch())
        build_example_plugin(cls.folder)
        shutil.copy(SOURCES / "tests/models/meshes/slab-41.msh", cls.folder / "slab.msh")
        (cls.folder / "table1.csv").write_text("a,b\n2.5,1\n1,3\n")
        text = (SOURCES / "tests/installed/problems.yaml").read_text()
        cls.problems = yaml.load(text.replace("SERVER", stack.enter_context(example_server())), Loader)

    def refusal(self, name, problem):
        """The program's message if it takes the file for bad input."""
        (self.folder / "problem.yaml").write_text(json.dumps(problem))
        command = ["study", name] if "study" in self.problems[name] else ["forward"]
        done = attempt(PROGRAM, *command, "problem.yaml", "--threads", "1", cwd=self.folder)
        self.assertIn(done.returncode, range(4), problem)
        return done.stderr if done.returncode == 2 else ""

    def test_the_problems_are_valid_and_use_every_key(self):
        used = defaultdict(set)
        for name, problem in self.problems.items():
            self.assertEqual(self.refusal(name, problem), "")
            VALIDATOR.validate(problem)
            for path, value in places(problem):
                if isinstance(value, dict):
                    part = complaint(changed(problem, (*path, UNKNOWN), 1), "additionalProperties", path)
                    if part:
                        used[part["title"]] |= set(value)
        self.assertEqual(used, closed_maps())

    def test_each_map_has_the_same_keys(self):
        taken = defaultdict(set)
        for name, problem in self.problems.items():
            for path, value in places(problem):
                if isinstance(value, dict) and not (path and path[-1] in OPEN_MAPS):
                    probe = changed(problem, (*path, UNKNOWN), 1)
                    taken[complaint(probe, "additionalProperties", path)["title"]] |= suggested(
                        self.refusal(name, probe))
        self.maxDiff = None
        self.assertEqual(taken, closed_maps())

    def test_each_choice_has_the_same_values(self):
        met = set()
        for name, problem in self.problems.items():
            for path, value in places(problem):
                if isinstance(value, str):
                    probe = changed(problem, path, UNKNOWN)
                    message, part = self.refusal(name, probe), complaint(probe, "enum", path)
                    if part or "unknown choice" in message:
                        self.assertEqual(suggested(message), set(part["enum"] if part else ()), path)
                        met.add(tuple(part["enum"]))
        self.assertEqual(met, {tuple(part["enum"]) for part in schema_parts("enum")
                               if isinstance(part["enum"][0], str)})

    def test_mutated_files_get_the_same_verdict(self):
        mutants = [(name, path, new) for name, problem in self.problems.items() for path, new in mutations(problem)]
        random.Random(0).shuffle(mutants)
        verdicts, disputes = defaultdict(int), []
        for name, path, new in mutants[:int(os.environ.get("SBIP_MUTANTS", 600))]:
            mutant = changed(self.problems[name], path, new)
            message, is_valid = self.refusal(name, mutant), VALIDATOR.is_valid(mutant)
            if is_valid != bool(message):
                verdicts["both accept" if is_valid else "both refuse"] += 1
            elif re.search(BEYOND_A_SCHEMA, message):
                verdicts["beyond a schema"] += 1
            else:
                disputes.append(f"{name} {path} = {'(deleted)' if new is DELETED else new}: "
                                f"{message.strip() or 'only the schema refuses it'}")
        if disputes:
            self.fail("\n".join(disputes))
        self.assertGreater(min(verdicts["both accept"], verdicts["both refuse"]), verdicts["beyond a schema"], verdicts)


main()

"""Every installed example runs from another folder, and a feature that the build lacks says so."""
import json
import math
import os
import unittest

from installation import (ABSENT, EXAMPLES, PROGRAM, attempt, build_example_plugin, example_server, main, output,
                          scratch, shell)


class Examples(unittest.TestCase):
    def test_every_problem_converges(self):
        problems = sorted(EXAMPLES.rglob("*.yaml"))
        self.assertIn(EXAMPLES / "own/command.yaml", problems)
        with scratch() as folder, example_server() as url:
            prepared = {"plugin": ["--set", f"model.library={build_example_plugin(folder)}"],
                        "umbridge": ["--set", f"model.url={url}"]}
            for problem in problems:
                if problem.stem != "umbridge" or "libcurl" not in ABSENT:
                    result = output(PROGRAM, problem, "--json", *prepared.get(problem.stem, []), cwd=folder)
                    self.assertEqual(json.loads(result)["status"], "converged", problem)

    def test_every_c_program_builds_and_runs(self):
        build = "cc -std=c11 -Wall -Werror '{}' $(pkg-config --cflags --libs smolyak-bip) -lm && ./a.out"
        with scratch() as folder:
            printed = {source.stem: shell(build.format(source), folder) for source in EXAMPLES.glob("*.c")}
        mean = math.prod(math.sinh(j ** -2) * j ** 2 for j in range(1, 101))
        self.assertAlmostEqual(float(printed["integrate"].split()[0]), mean, delta=2e-7)
        self.assertIn("converged", printed["invert"])


class Absent(unittest.TestCase):
    def assert_refused(self, cause, *arguments, **variables):
        with scratch() as folder:
            done = attempt(PROGRAM, *arguments, cwd=folder, env={**os.environ, **variables})
            self.assertEqual(list(folder.iterdir()), [])
        self.assertEqual(done.returncode, 2)
        self.assertIn(cause, done.stderr)

    if "libcurl" in ABSENT:
        def test_umbridge_names_libcurl(self):
            self.assert_refused("needs libcurl", EXAMPLES / "own/umbridge.yaml")

    if "sqlite" in ABSENT:
        def test_a_store_names_sqlite(self):
            self.assert_refused("needs SQLite", EXAMPLES / "cooling.yaml", "--store", "solves.db")

    if "mpi" in ABSENT:
        def test_several_ranks_name_mpi(self):
            self.assert_refused("finds MPI", EXAMPLES / "cooling.yaml", PMI_SIZE="2")


main()

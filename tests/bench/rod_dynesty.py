"""Runs dynesty with its defaults on one of the rods: rod_dynesty.py PROBLEM_FILE.

Prints log Z, the solves and the processor seconds. log Z is nan if the time limit came first.
The data and the noise come from the file; the model is restated here.
"""

import json
import math
import re
import signal
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import dynesty
import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

CELLS = 64
PARAMETERS = 32
OBSERVATIONS = 7
LIMIT_SECONDS = 60


class Rod:
    """Linear elements for -(a u')' = 100 x, solved in closed form by two small matrix products.

    The flux in cell e is c - F[e], where F sums the loads to its left. So u is a partial sum of
    (c - F[e]) h / a[e], and u(1) = 0 gives c.
    """

    def __init__(self, data: Vector, noise: float) -> None:
        h = 1 / CELLS
        cells = np.arange(CELLS)
        gauss_points = h * (cells[:, None] + 0.5 + np.array([-0.5, 0.5]) / math.sqrt(3))
        j = np.arange(1, PARAMETERS + 1)
        self.modes = (0.5 * np.sin(math.pi * gauss_points[:, :, None] * j) / j**2).mean(axis=1)
        ends = np.arange(1, OBSERVATIONS + 2) * CELLS // (OBSERVATIONS + 1)
        partial_sums = h / noise * (cells < ends[:, None])
        self.sums = np.vstack([partial_sums, partial_sums * np.cumsum(100 * h * h * cells)])
        self.data = np.append(data, 0) / noise
        self.solves = 0

    def log_likelihood(self, y: Vector) -> float:
        self.solves += 1
        sums = self.sums.dot(1 / (1 + self.modes.dot(y)))
        resistance, load = sums[:OBSERVATIONS + 1], sums[OBSERVATIONS + 1:]
        misfit = load[-1] / resistance[-1] * resistance - load - self.data
        return -0.5 * float(misfit.dot(misfit))


def read_rod(path: Path) -> Rod:
    found = re.search(r"^data: (\[.*\])\nnoise: \{std: (.*)\}$", path.read_text(), re.MULTILINE)
    if not found:
        sys.exit(f"{path}: expected a line of data, then a line of noise")
    return Rod(np.array(json.loads(found[1])), float(found[2]))


def from_unit_cube(u: Vector) -> Vector:
    return 2 * u - 1


def stop(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    rod = read_rod(Path(sys.argv[1]))
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, LIMIT_SECONDS)
    start = time.thread_time()
    try:
        # dynesty reports the time limit as an error in the likelihood.
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            sampler = dynesty.NestedSampler(
                rod.log_likelihood, from_unit_cube, PARAMETERS, rstate=np.random.default_rng(0)
            )
            sampler.run_nested(print_progress=False)
        log_evidence = sampler.results.logz[-1]
    except TimeoutError:
        log_evidence = math.nan
    print(log_evidence, rod.solves, time.thread_time() - start)


if __name__ == "__main__":
    main()

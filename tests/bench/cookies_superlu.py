"""Times SuperLU on the matrix of problems/cookies.yaml: cookies_superlu.py PROCESSES.

The processes solve side by side. Prints the seconds of the quickest solve, then the QoI at the
prior's centre, which `smolyak-bip forward` also gives.
"""

import itertools
import multiprocessing
import sys
import time

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix, csc_matrix
from scipy.sparse.linalg import splu

Array = NDArray[np.float64]

CELLS = 400
GAUSS_POINTS = 5
SOLVES = 5
CENTRE = (-0.99 - 0.2) / 2


def coefficient(x: Array) -> Array:
    """Its values on the grid x by x."""
    values = np.ones((x.size, x.size))
    for disc in itertools.product([0.2, 0.5, 0.8], repeat=2):
        if disc != (0.5, 0.5):
            values += CENTRE * ((x[:, None] - disc[0]) ** 2 + (x - disc[1]) ** 2 < 0.0169)
    return values


def stiffness() -> csc_matrix:
    """Bilinear elements, on the interior vertices."""
    nodes, weights = np.polynomial.legendre.leggauss(GAUSS_POINTS)
    nodes, weights = (nodes + 1) / 2, weights / 2
    hats = np.array([1 - nodes, nodes])
    mass = np.einsum("p,ip,kp->pik", weights, hats, hats)
    slope = np.einsum("p,i,k->pik", weights, [-1, 1], [-1, 1])
    local = np.einsum("pik,qjl->pqijkl", mass, slope) + np.einsum("pik,qjl->pqijkl", slope, mass)
    values = coefficient((np.arange(CELLS)[:, None] + nodes).ravel() / CELLS)
    entries = np.tensordot(values.reshape((CELLS, GAUSS_POINTS) * 2), local, axes=([1, 3], [0, 1]))

    vertices = np.arange((CELLS + 1) ** 2).reshape(CELLS + 1, CELLS + 1)
    corners = np.lib.stride_tricks.sliding_window_view(vertices, (2, 2)).reshape(-1, 4)
    places = np.repeat(corners, 4, axis=1).ravel(), np.tile(corners, 4).ravel()
    interior = vertices[1:-1, 1:-1].ravel()
    return coo_matrix((entries.ravel(), places)).tocsr()[interior][:, interior].tocsc()


def central_square() -> Array:
    """The integral of each basis function over [0.4, 0.6]^2, whose edges lie on the mesh."""
    inside = np.abs((np.arange(CELLS) + 0.5) / CELLS - 0.5) < 0.1
    line = np.convolve(inside, [0.5, 0.5], "valid") / CELLS
    return np.outer(line, line).ravel()


def time_solves(matrix: csc_matrix) -> list[tuple[float, float]]:
    square = central_square()
    results = []
    for _ in range(SOLVES):
        start = time.perf_counter()
        solution = splu(matrix, permc_spec="MMD_AT_PLUS_A").solve(100 * square)
        results.append((time.perf_counter() - start, float(square @ solution)))
    return results


def main() -> None:
    processes = int(sys.argv[1])
    with multiprocessing.Pool(processes) as pool:
        results = pool.map(time_solves, [stiffness()] * processes)
    print(*min(itertools.chain(*results)))


if __name__ == "__main__":
    main()

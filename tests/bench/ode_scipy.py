"""Times solve_ivp on a problem of ode.c: ode_scipy.py NAME.

Each line of NAME.txt holds a point and our outputs there. Each method gets the loosest rtol at which
it is within ACCURACY of those, relative to each output's size. Prints the quickest one's seconds,
scaled to all the points, and its largest difference.
"""

import sys
import time

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp
from scipy.sparse import diags

Array = NDArray[np.float64]

ACCURACY = 1e-10
FIN_STATES = 200


def epidemic(point: Array, method: str, rtol: float) -> Array:
    contact, latency, illness = point.tolist()

    def rates(_: float, x: Array) -> list[float]:
        susceptible, exposed, infectious = x.tolist()
        infections, onsets = contact * susceptible * infectious, exposed / latency
        return [-infections, infections - onsets, onsets - infectious / illness]

    times = [*range(7, 57, 7), 120]
    x = solve_ivp(rates, (0, 120), [0.998, 0.002, 0], method, times, rtol=rtol, atol=rtol / 1e3).y
    return np.append(x[2, :-1], x[0, -1])


def fin(point: Array, method: str, rtol: float) -> Array:
    k, c = point
    conduction = k * (FIN_STATES + 1) ** 2
    stencil = [conduction, -2 * conduction - c, conduction]
    matrix = diags(stencil, [-1, 0, 1], (FIN_STATES, FIN_STATES), "csc")
    options = {"rtol": rtol, "atol": rtol / 1e3, "jac": matrix}
    if method == "LSODA":
        options |= {"lband": 1, "uband": 1, "jac": None}
    start = np.sin(np.pi * np.arange(1, FIN_STATES + 1) / (FIN_STATES + 1))
    u = solve_ivp(lambda _, u: matrix @ u, (0, 1), start, method, [0.1, 0.3, 1], **options).y
    return np.append(u[99], u[19, -1])


# The solver, its parameters, the points to time, and the methods that suit it.
PROBLEMS = {
    "epidemic": (epidemic, 3, 100, ["RK45", "DOP853", "LSODA"]),
    "fin": (fin, 2, 5, ["Radau", "BDF", "LSODA"]),
}


def main() -> None:
    solve, parameters, count, methods = PROBLEMS[sys.argv[1]]
    lines = np.loadtxt(f"{sys.argv[1]}.txt")
    points, ours = np.hsplit(lines[:: max(1, len(lines) // count)], [parameters])
    results = []
    for method in methods:
        for rtol in ACCURACY * np.logspace(0, -3, 7):
            start = time.process_time()
            theirs = np.array([solve(point, method, rtol) for point in points])
            seconds = (time.process_time() - start) * len(lines) / len(points)
            difference = np.max(np.abs(theirs - ours) / np.abs(ours).max(axis=0))
            if difference <= ACCURACY:
                results.append((seconds, difference))
                break
    print(*min(results))


if __name__ == "__main__":
    main()

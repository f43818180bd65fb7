"""A simulator for the `command` model: a line of parameters in, a line of outputs out."""
import math
import sys
from collections.abc import Sequence


def solve(amount: float, rate: float, times: Sequence[float] = (0.5, 1, 2)) -> list[float]:
    """The curve at each time, and then the half-life."""
    return [amount * math.exp(-rate * t) for t in times] + [math.log(2) / rate]


if __name__ == "__main__":
    for line in sys.stdin:
        amount, rate = map(float, line.split())
        print(*solve(amount, rate), flush=True)

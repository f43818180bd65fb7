"""A simulator for the `command` model: a line of parameters in, a line of outputs out."""
import math
import sys


def solve(amount, rate, times=(0.5, 1, 2)):
    """The curve at each time, and then the half-life."""
    return [amount * math.exp(-rate * t) for t in times] + [math.log(2) / rate]


if __name__ == "__main__":
    for line in sys.stdin:
        print(*solve(*map(float, line.split())), flush=True)

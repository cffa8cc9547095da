"""Guesses a number."""

import time


def solve(target, *, guess: float = 0.5, shape: str = "round", nap: float = 0.0, seed: int = 0):
    time.sleep(nap)
    if shape == "broken":
        raise ValueError("as planned")
    return guess + (0.2 if shape == "square" else 0.0)

"""Guesses a number, or for one seed in three misbehaves."""

import ctypes
import os
import socket
import sys
import time
from pathlib import Path


def hoard():
    heap = []
    while True:
        heap.append(bytearray(10**9))


def litter():
    for number in range(600):
        Path(str(number)).touch()
    time.sleep(9)


def spin():
    while True:
        print("noise")


FAULTS = [hoard, litter, spin, os.fork, socket.socket, sys.exit, lambda: os._exit(3), lambda: ctypes.string_at(0), list]


def solve(target, *, a: float = 0.5, b: float = 0.5, c: float = 0.5, seed: int = 0):
    if seed % 3 == 0:
        return FAULTS[seed // 3 % len(FAULTS)]()
    return round((a + b + c) / 3, 2)

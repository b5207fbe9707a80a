"""parts.py calls|numpy|threads SECONDS: as parts.c, for Python 3.8 and later."""

from __future__ import annotations

import functools
import importlib
import os
import sys
import threading
import time
from typing import Any, Callable, Iterator

TURN_SECONDS = 0.1
NR_THREADS = 50

turns: list[tuple[str, float]] = []


def leaf_from_left(value: int) -> int:
    return value + 1


def left_from_calls(value: int) -> int:
    return leaf_from_left(leaf_from_left(value))


def leaf_from_right(value: int) -> int:
    return value - 1


def right_from_calls(value: int) -> int:
    return leaf_from_right(leaf_from_right(value))


def numbers_from_calls() -> Iterator[int]:
    for number in range(4000):
        yield number


def calls_from_turn() -> None:
    """The stack changes every few dozen nanoseconds, so one that is read late is wrong."""
    for number in numbers_from_calls():
        right_from_calls(left_from_calls(number))


def loop_from_turn() -> None:
    value = 0
    for number in range(20000):
        value = (value + number) & 255


@functools.lru_cache(maxsize=None)
def matrix() -> Any:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    numpy = importlib.import_module("numpy")
    return numpy.sin(numpy.arange(100 * 100.0)).reshape(100, 100)


def multiply_from_turn() -> None:
    for _ in range(10):
        matrix().dot(matrix())


def sort_from_turn() -> None:
    for _ in range(10):
        matrix().copy().sort()


def turn(step: Callable[[], None], seconds: float) -> None:
    start = time.thread_time()
    while time.thread_time() < start + seconds:
        step()
    turns.append((step.__name__, time.thread_time() - start))


def await_profiler() -> None:
    print("ready", flush=True)
    sys.stdin.read()


def take_turns(seconds: float, *steps: Callable[[], None]) -> None:
    await_profiler()
    for index in range(round(seconds / TURN_SECONDS)):
        turn(steps[index % len(steps)], TURN_SECONDS)


def with_calls(seconds: float) -> None:
    take_turns(seconds, calls_from_turn, loop_from_turn)


def with_numpy(seconds: float) -> None:
    matrix()
    take_turns(seconds, multiply_from_turn, sort_from_turn, loop_from_turn)


def with_threads(seconds: float) -> None:
    may_start = threading.Event()

    def work(step: Callable[[], None]) -> None:
        may_start.wait()
        turn(step, seconds / NR_THREADS)

    threads = [threading.Thread(target=work, args=[calls_from_turn if index % 5 < 2 else loop_from_turn]) for index in range(NR_THREADS)]
    for thread in threads:
        thread.start()
    await_profiler()
    may_start.set()
    for thread in threads:
        thread.join()


{"calls": with_calls, "numpy": with_numpy, "threads": with_threads}[sys.argv[1]](float(sys.argv[2]))
for part in dict(turns):
    print(part, sum(seconds for name, seconds in turns if name == part))

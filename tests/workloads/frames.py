"""frames.py MODE: Python stacks that are known by construction. Each leaf names its callers."""

import asyncio
import importlib
import multiprocessing
import os
import sys
import threading
import time
from typing import Any, Callable, Dict, Generator, Iterator


def burn(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(5000):  # the hot loop
            pass


def under_generator() -> None:
    burn(0.1)


def generator() -> Iterator[None]:
    under_generator()
    yield


def under_coroutine() -> None:
    burn(0.1)


async def coroutine() -> None:
    await asyncio.sleep(0)
    under_coroutine()


def under_sorted(item: int) -> int:
    burn(0.1)
    return item


def under_thread() -> None:
    burn(0.1)


class Shape:
    def __init__(self) -> None:
        größe_测试()


def größe_测试() -> None:
    burn(0.1)


def kinds() -> None:
    list(generator())
    asyncio.run(coroutine())
    sorted([1], key=under_sorted)
    thread = threading.Thread(target=under_thread)
    thread.start()
    thread.join()
    Shape()


def dive(depth: int) -> None:
    if depth:
        dive(depth - 1)
    else:
        burn(0.6)


def deep() -> None:
    sys.setrecursionlimit(6000)
    dive(5000)


def fleeting() -> None:
    """Each function is freed at once, and the next is likely to get its address."""
    for number in range(200):
        names: Dict[str, Any] = {"burn": burn}
        exec(f"def inner{number}(): burn(0.002)\ndef outer{number}(): inner{number}()", names)
        names[f"outer{number}"]()
        names.clear()


def under_even() -> None:
    burn(0.002)


def under_odd() -> None:
    burn(0.002)


def twins() -> None:
    """Code that differs from the last, whose memory it gets, only in the name of its file."""
    for number in range(100):
        names = {"call": under_odd if number % 2 else under_even}
        exec(compile("call()", f"twin{number % 2}.py", "exec"), names)


def catcher() -> Generator[None, None, None]:
    try:
        yield
    except ValueError:
        burn(0.1)
    yield


def delegator() -> Generator[None, None, None]:
    yield from catcher()


def under_lambda() -> None:
    burn(0.1)


def corners() -> None:
    twins()
    suspended = delegator()
    next(suspended)
    suspended.throw(ValueError())
    (lambda: under_lambda())()  # on one line
    module = importlib.import_module(
        "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    )
    interpreter = module.create()
    module.run_string(interpreter, "def in_subinterpreter(): sum(range(5000000))\nin_subinterpreter()")
    module.destroy(interpreter)


def in_child(function: Callable[[], None]) -> None:
    if os.fork() == 0:
        function()
        os._exit(0)
    os.wait()


def short_life() -> None:
    burn(0.002)


def short_forks() -> None:
    for _ in range(100):
        in_child(short_life)


def dive_natively(depth: int = 200) -> None:
    if depth:
        list(map(dive_natively, [depth - 1]))
    else:
        burn(0.2)


def thread_forks() -> None:
    thread = threading.Thread(target=in_child, args=(dive_natively,))
    thread.start()
    thread.join()


def in_worker() -> None:
    burn(0.3)


def workers() -> None:
    for method in ("fork", "spawn"):
        worker = multiprocessing.get_context(method).Process(target=in_worker)  # type: ignore[attr-defined]
        worker.start()
        worker.join()


def contend() -> None:
    threads = [threading.Thread(target=burn, args=(0.15,)) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def forever() -> None:
    print("ready", flush=True)
    burn(1000)


MODES: Dict[str, Callable[[], None]] = {
    mode.__name__: mode
    for mode in (kinds, deep, fleeting, corners, short_forks, thread_forks, workers, contend, forever)
}

if __name__ == "__main__":
    burn(0.1)
    MODES[sys.argv[1]]()

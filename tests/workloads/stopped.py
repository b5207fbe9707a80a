"""stopped.py MODE: programs whose time is known, or that would notice being stopped."""

import ctypes
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from typing import Callable, List


def burn(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000):
            pass


def in_threads(count: int, target: Callable[[], None]) -> List[threading.Thread]:
    threads = [threading.Thread(target=target) for _ in range(count)]
    for thread in threads:
        thread.start()
    return threads


def heavy() -> None:
    burn(0.375)


def light(seconds: float = 0.01) -> None:
    burn(seconds)


def split() -> None:
    """In few turns, since each change of function can cost a sample or two."""
    for _ in range(2):
        heavy()
        light(0.125)


def brief() -> None:
    burn(0.002)


def short_threads() -> None:
    """Half of the time is in threads that live for half a period."""
    for _ in range(30):
        light()
        light()
        for _ in range(10):
            in_threads(1, brief)[0].join()


def is_traced() -> bool:
    with open("/proc/thread-self/status", encoding="ascii") as status:
        return "TracerPid:\t0\n" not in status.read()


def until_traced() -> None:
    while not is_traced():
        light()


def own_signals() -> None:
    """Takes the signals that prof would use one by one, and gets only those that it sent."""
    caught: List[int] = []
    until_traced()
    signal.signal(signal.SIGURG, lambda number, _: caught.append(number))
    burn(0.3)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
    burn(0.7)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGWINCH])
    os.kill(os.getpid(), signal.SIGURG)
    light()
    assert caught == [signal.SIGURG], caught


def calls() -> None:
    """A traced thread is woken by the SIGCHLD that it ignores. Python would hide the EINTR."""
    libc = ctypes.CDLL(None)
    until_traced()
    with subprocess.Popen(["sleep", "0.05"]), select.epoll() as poller:
        assert libc.epoll_wait(poller.fileno(), ctypes.create_string_buffer(16), 1, 300) == 0
    near, far = socket.socketpair()
    size = 1 << 22
    reader = f"sleep 0.1; kill -WINCH $PPID; head -c {size} >/dev/null"
    with subprocess.Popen(["sh", "-c", reader], stdin=far.fileno()):
        assert os.write(near.fileno(), bytes(size)) == size


def run_child() -> None:
    until_traced()
    subprocess.run(sys.argv[2:], check=True)


def replace_self() -> None:
    until_traced()
    os.execvp(sys.argv[2], sys.argv[2:])


def nap() -> None:
    time.sleep(0.3)


def waits() -> None:
    threads = in_threads(1, nap)
    if not os.fork():
        nap()
        os._exit(0)
    threads[0].join()
    os.wait()


def idle() -> None:
    in_threads(1, signal.pause)
    print("ready", flush=True)
    time.sleep(1000)


def crowd() -> None:
    in_threads(8, lambda: burn(1000))
    print("ready", flush=True)


if __name__ == "__main__":
    burn(0.05)
    globals()[sys.argv[1]]()

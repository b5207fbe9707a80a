"""The rows about prof latency: counts, percentiles, and the profile of the slow calls."""

import json
import math
from collections.abc import Callable, Iterator

from waiting import BOTH, Figure, Shell, WaitRow

TITLES = ["Latency", "As", "Figure", "Measured", "Target", "Result"]
MIXED_CALLS = 1000
Measure = Callable[[Shell], Iterator[Figure]]


def counts(functions: dict[str, int], command: str, build: str = "") -> Measure:
    def measure(shell: Shell) -> Iterator[Figure]:
        rows = json.loads(shell(f"{build}\n../prof latency --json {' '.join(functions)} -- {command}"))
        shares: list[float] = [100 * row["calls"] / functions[row["function"]] for row in rows]
        yield Figure("Of the true count", max(shares, key=lambda share: abs(share - 100)), lowest=100, highest=100)

    return measure


def percentiles(script: str) -> Measure:
    """The script leaves the workload's own times in a file."""

    def measure(shell: Shell) -> Iterator[Figure]:
        (row,) = json.loads(shell(script))
        true = sorted(int(line) for line in shell("cat times").splitlines() if line.isdigit())
        yield Figure("Of the true count", 100 * row["calls"] / MIXED_CALLS, lowest=100, highest=100)
        for percent in (50, 99):
            yield Figure(f"Of the true p{percent}", 100 * row[f"p{percent}_ns"] / true[math.ceil(len(true) * percent / 100) - 1], lowest=90, highest=110)

    return measure


def planted(mode: str, cause: str, slower_than: str) -> Measure:
    def measure(shell: Shell) -> Iterator[Figure]:
        shell(f"../prof latency handle_request --slower-than {slower_than} -- ../timed {mode} 1000")
        stacks = shell.folded("--wall")
        yield Figure("In the planted cause", 100 * sum(seconds for stack, seconds in stacks if cause in stack) / sum(seconds for _, seconds in stacks), lowest=95)

    return measure


LAUNCHED = f"../prof latency --json serve -- ../timed mix {MIXED_CALLS} 2>times"
# prof starts its command once it is watching. That ends the workload's input, and awaits its exit.
ATTACHED = f"""
    mkfifo input output
    ../timed mix {MIXED_CALLS} wait <input >output &
    exec 3>input 4<output
    read -r _ <&4
    ../prof latency --json serve -p $! -- sh -c 'echo >&3; cat <&4 >times'
"""
GO_BUILD = "GOCACHE=$PWD/cache go build -o timed ../timed.go"
MEASURES = {
    "four threads": (counts({"leaf": 100_000, "framed": 100_000}, "../timed threads 25000"), "sh"),
    "recursion and longjmp": (counts({"bail": 200}, "../timed longjmp 20"), "sh"),
    "goroutines": (counts({"main.descend": 2400, "main.fail": 80}, "./timed", GO_BUILD), "go"),
    "mix": (percentiles(LAUNCHED), "sh"),
    "mix, attached": (percentiles(ATTACHED), "sh"),
    "slow on the CPU, over 10 ms": (planted("slow-cpu", "rebuild_cache", "10ms"), "sh"),
    "slow in a wait, over p99": (planted("slow-wait", "wait_for_backend", "p99"), "sh"),
}
ROWS = [WaitRow(name, account, measure, needs) for name, (measure, needs) in MEASURES.items() for account in BOTH]

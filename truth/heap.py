"""The rows about heap profiles: what was planted in a program, and what heaptrack sees in a compiler."""

import re
from collections.abc import Iterator

from cases import Account
from measure import Failed
from waiting import BOTH, Figure, Shell, WaitRow

TITLES = ["Heap", "As", "Figure", "Measured", "Target", "Result"]
COMPILE = "g++ -O2 -S -o /dev/null ../contended.cc"
NR_COMPARED = 5


def functions_in(shell: Shell, options: str) -> dict[str, tuple[int, int]]:
    """Bytes and counts, the heaviest first."""
    lines = shell(f"../prof report -q -g none --no-children -t '|' -F overhead,bytes,allocations,name {options}").splitlines()
    rows = [line.split("|") for line in lines if line]
    if not rows:
        raise Failed(f"the report with {options} is empty")
    return {name: (int(size), int(count)) for _, size, count, name in rows}


def planted(shell: Shell) -> Iterator[Figure]:
    """At the default interval. The function must also lead its view."""
    for line in shell("../prof record --heap -- ../planted").splitlines():
        view, function, *true = line.split()
        first, measured = next(iter(functions_in(shell, f"--heap {view}").items()))
        for unit, figure, true_figure in zip(("bytes", "count"), measured, true):
            yield Figure(f"Of the true {unit}: {view}", 100 * figure / int(true_figure) * (first == function), lowest=90, highest=110)


def as_prof_names(name: str) -> str:
    """heaptrack shows parameters, and lists all of a file's unnamed code under one of its addresses."""
    return "[unnamed in cc1plus]" if name.startswith("0x") else name.split("(")[0]


def against_heaptrack(shell: Shell) -> Iterator[Figure]:
    """heaptrack ranks by calls. The compiler's are mostly of a few dozen bytes, so counting them takes a small interval."""
    printed = shell(f"{COMPILE} -wrapper heaptrack,-o,peer >/dev/null; heaptrack_print -n {NR_COMPARED} -s 0 peer.*")
    shell(f"../prof record --heap --heap-interval 256 -- {COMPILE}")
    own = {name: count for name, (_, count) in functions_in(shell, "--heap allocated --heap-by count --comms cc1plus").items()}
    peer = {as_prof_names(name): int(count) for count, name in re.findall(r"^(\d+) calls to allocation functions .*\n(.*)", printed, re.MULTILINE)}
    if len(peer) != NR_COMPARED:
        raise Failed(f"heaptrack lists {len(peer)} functions, not {NR_COMPARED}")
    yield Figure("Of its top five, in the same place", 100 * sum(a == b for a, b in zip(peer, own)) / NR_COMPARED, lowest=100)
    shares = [100 * own.get(name, 0) / count for name, count in peer.items()]
    yield Figure("Of its count, for the worst of them", max(shares, key=lambda share: abs(share - 100)), lowest=90, highest=110)


ROWS = [
    *(WaitRow("planted", account, planted) for account in BOTH),
    WaitRow("g++, beside heaptrack", Account.USER, against_heaptrack, "heaptrack"),
]

"""Times prof beside perf, or beside another prof, and prints Markdown tables.

Inputs are recorded once and kept in $BENCH_DIR. $NEWEST_PERF names a second perf. A row is compared
with the tools that are there.
"""

import argparse
import contextlib
import dataclasses
import functools
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from allocating import HEAP_OVERHEADS
from measure import AS_USER, LONGEST_RUN_S, Cost, Failed, expand, run_once, run_repeatedly
from overhead import OVERHEADS, Figure
from rows import BOUNDS, HEAP_SIZES, HEAP_VIEWS, LADDERS, RACES, SIZES, Bound, Race
from table import Cells, print_table, publish_figures, verdict
from timing import TIMING_OVERHEADS
from tracing import TRACE_OVERHEADS
from waits import WAIT_OVERHEADS
from workspace import ROOT, WORK, find_peers, make_inputs, prepare

OVERHEAD_TABLES = {"Overhead": OVERHEADS | WAIT_OVERHEADS, "Tracing": TRACE_OVERHEADS | TIMING_OVERHEADS, "Heap profiling": HEAP_OVERHEADS}
TOO_SHORT_TO_JUDGE_S = 0.01
TENFOLD_TIME, TENFOLD_MEMORY = 12, 2
NOISE_SHARE, NOISE_S = 0.05, 0.0003
MOST_REMATCHES = 4


@dataclasses.dataclass(frozen=True)
class Outcome:
    race: Race
    own: Cost
    others: dict[str, Cost]

    @property
    def best(self) -> Cost:
        return min(self.others.values(), key=lambda cost: cost.seconds)

    @property
    def is_exempt(self) -> bool:
        return max(self.best.seconds, self.own.seconds) < TOO_SHORT_TO_JUDGE_S and self.race.target == Race.target

    @property
    def is_fast_enough(self) -> bool:
        return self.is_exempt or self.best.seconds >= self.race.target * self.own.seconds

    @property
    def speed_up(self) -> str:
        return f"{'over ' * self.best.was_stopped}{self.best.seconds / self.own.seconds:.1f}x{'†' * self.is_exempt}"


@contextlib.contextmanager
def beside(command: str) -> Iterator[int]:
    """Keeps a program running meanwhile, and gives its pid. It prints a line once it is ready."""
    if not command:
        yield 0
        return
    with subprocess.Popen(shlex.split(expand(command)), stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        try:
            yield process.pid
        finally:
            process.kill()


def show_time(cost: Cost) -> str:
    return f"{'over ' * cost.was_stopped}{cost.seconds * 1000:,.{1 if cost.seconds < 0.1 else 0}f} ms"


def show(cost: Cost | None) -> str:
    return f"{show_time(cost)}, {cost.megabytes:,.0f} MB" if cost else ""


def run_tool(race: Race, command: str, tool: str, pid: int, limit_s: float) -> Cost:
    command = command.replace("PID", str(pid)).replace("TOOL", tool)
    if not race.stop_after_s:
        return run_repeatedly(command, limit_s, AS_USER * race.as_user)
    cost = run_once(command, race.stop_after_s)
    if not cost.was_stopped:
        raise Failed(f"{command} ended early")
    return dataclasses.replace(cost, seconds=cost.cpu_seconds, was_stopped=False)


def compete(race: Race, peers: dict[str, str]) -> Outcome:
    make_inputs(race.command)
    others: dict[str, Cost] = {}
    with beside(race.beside) as pid:
        own = run_tool(race, race.command, "./prof", pid, LONGEST_RUN_S)
        for name in filter(peers.__contains__, race.peers):
            # A peer is not waited for once it is far behind the target, or behind another peer.
            limit_s = min([LONGEST_RUN_S, 1 + 4 * race.target * own.seconds, *(cost.seconds + 3 for cost in others.values())])
            try:
                others[name] = run_tool(race, race.peer_command or race.command, peers[name], pid, limit_s)
            except Failed as failure:
                print(failure, file=sys.stderr)
    if not others:
        raise Failed(f"no peer can run {race.name}")
    return Outcome(race, own, others)


def run_race(race: Race, peers: dict[str, str]) -> Iterator[Cells]:
    outcome = compete(race, peers)
    own, others = outcome.own, outcome.others
    yield [
        race.name,
        show(own),
        show(others.get("perf")),
        f"samply: {show(others['samply'])}" if "samply" in others else show(others.get("newest")),
        outcome.speed_up,
        f"{race.target:g}x" + (f", {race.memory_target:.0%} of the memory" if race.memory_target else ""),
        verdict(time=outcome.is_fast_enough, memory=not race.memory_target or own.megabytes <= race.memory_target * outcome.best.megabytes),
    ]


def at_size(race: Race, size: str) -> Race:
    return dataclasses.replace(race, command=race.command.replace("SIZE", size), peer_command=race.peer_command.replace("SIZE", size))


def run_ladder(race: Race, peers: dict[str, str]) -> Iterator[Cells]:
    outcomes = {size: compete(at_size(race, size), peers) for size in SIZES}
    usual, tenfold = outcomes["usual"].own, outcomes["tenfold"].own
    more_time, more_memory = tenfold.seconds / usual.seconds, tenfold.megabytes / usual.megabytes
    yield [
        race.name,
        *(f"{show_time(outcome.own)}, {outcome.speed_up}" for outcome in outcomes.values()),
        f"{more_time:.1f}x, {more_memory:.1f}x",
        verdict(**{size: outcome.is_fast_enough for size, outcome in outcomes.items()}, time=more_time <= TENFOLD_TIME, memory=more_memory <= TENFOLD_MEMORY),
    ]


@functools.cache
def run_own(command: str) -> Cost:
    make_inputs(command)
    return run_repeatedly(command.replace("TOOL", "./prof"))


def run_heap_view(name: str) -> Iterator[Cells]:
    """No peer reads these. A finer sampling finds more distinct stacks too, so memory is not judged."""
    costs = {size: run_own(f"TOOL {HEAP_VIEWS[name].replace('SIZE', size)}") for size in HEAP_SIZES}
    more_time = costs["tenfold"].seconds / costs["usual"].seconds
    yield [name, *map(show, costs.values()), f"{more_time:.1f}x", verdict(time=more_time <= TENFOLD_TIME)]


def run_bound(bound: Bound) -> Iterator[Cells]:
    own, baseline = run_own(bound.command), run_own(bound.baseline)
    ratio = own.seconds / baseline.seconds
    judged = [f"{bound.limit:g}x", verdict(time=ratio <= bound.limit)] if bound.limit else []
    yield [bound.name, show(own), show(baseline), f"{ratio:.2f}x", *judged]


def run_overhead(measure: Callable[[], Iterator[Figure]]) -> Iterator[Cells]:
    return (figure.cells() for figure in measure())


def run_rematch(race: Race, slower: list[str]) -> Iterator[Cells]:
    """Noise only adds time, so each binary's best counts, and a row that looks slower is run again."""
    make_inputs(race.command)
    costs: list[list[Cost]] = [[], []]
    with beside(race.beside) as pid:
        for _ in range(MOST_REMATCHES):
            for tool, its_costs in zip(("./prof", "./other/prof"), costs):
                its_costs.append(run_tool(race, race.command, tool, pid, LONGEST_RUN_S))
            own, other = (min(each, key=lambda cost: cost.seconds) for each in costs)
            if is_as_fast := own.seconds <= other.seconds * (1 + NOISE_SHARE) + NOISE_S:
                break
    if not is_as_fast:
        slower.append(race.name)
    yield [race.name, show(own), show(other), f"{own.seconds / other.seconds:.2f}x", verdict(time=is_as_fast)]


def wanted(races: list[Race], pattern: str) -> list[Race]:
    return [race for race in races if re.search(pattern, race.name) and (os.geteuid() == 0 or not race.needs_root)]


def compare_builds(pattern: str, other: Path) -> bool:
    """Returns whether every row ran, and none is slower."""
    (WORK / "other").mkdir(parents=True, exist_ok=True)
    shutil.copy(other, WORK / "other/prof")
    prepare()
    sized = [dataclasses.replace(at_size(race, size), name=f"{race.name}, {size}") for race in LADDERS for size in SIZES]
    slower: list[str] = []
    rematches = (functools.partial(run_rematch, race, slower) for race in wanted(RACES + sized, pattern))
    return print_table(["Job", "prof", other.name, "Time taken", "Result"], rematches) and not slower


def compare_with_peers(pattern: str, publishes: bool) -> bool:
    """Returns whether every row ran."""
    peers = find_peers()
    prepare()
    races = (functools.partial(run_race, race, peers) for race in wanted(RACES, pattern) if not race.name.startswith("shape:"))
    shapes = (functools.partial(run_race, race, peers) for race in wanted(RACES, pattern) if race.name.startswith("shape:"))
    ladders = (functools.partial(run_ladder, race, peers) for race in wanted(LADDERS, pattern))
    bounds = (functools.partial(run_bound, bound) for bound in BOUNDS if re.search(pattern, bound.name))
    heap_views = (functools.partial(run_heap_view, name) for name in HEAP_VIEWS if re.search(pattern, f"heap views: {name}"))
    overheads = {title: [functools.partial(run_overhead, table[name]) for name in table if re.search(pattern, name)] for title, table in OVERHEAD_TABLES.items()}
    race_titles = ["prof", "perf", "Newest perf", "Speed-up", "At least", "Result"]

    def run_table(titles: Cells, jobs: Iterable[Callable[[], Iterator[Cells]]]) -> bool:
        table = io.StringIO()
        all_ran = print_table(titles, jobs, copy=table)
        if publishes and table.getvalue():
            publish_figures(ROOT / "Documentation/benchmarks.md", table.getvalue())
        return all_ran

    all_ran = [
        run_table(["Job", *race_titles], races),
        run_table(["Input", *race_titles], shapes),
        run_table(["Command", "Tiny", "Usual", "Tenfold", "Tenfold's time, memory", "Result"], ladders),
        run_table(["Heap view", "Tiny", "Usual", "Tenfold", "Tenfold's time", "Result"], heap_views),
        run_table(["Comparison", "prof", "Baseline", "Time taken", "At most", "Result"], bounds),
        *(run_table([title, "Measured", "Target", "Result"], jobs) for title, jobs in overheads.items()),
    ]
    return all(all_ran)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for the names of rows")
    parser.add_argument("--against", type=Path, help="another build of prof")
    parser.add_argument("--publish", action="store_true", help="write the figures into benchmarks.md")
    options = parser.parse_args()
    if options.against and not options.against.is_file():
        parser.error(f"there is no file {options.against}")
    succeeded = compare_builds(options.only, options.against) if options.against else compare_with_peers(options.only, options.publish)
    if os.geteuid() != 0:
        print("\nThe rows that need root were left out.")
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())

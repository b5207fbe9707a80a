"""What recording costs root where threads wait all the time."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import AS_USER, Failed, run_to_end
from overhead import Figure, median_of

ROUNDS = 7
ROUND_TRIPS = 1_000_000
CLIENTS, SECONDS = 8, 5


def ping_pong() -> Iterator[Figure]:
    """On one CPU a switch is at its cheapest, so whatever prof adds to it shows most. prof's own CPU time counts."""
    work = f"taskset -c {min(os.sched_getaffinity(0))} ./ping-pong {ROUND_TRIPS}"
    ratios = [run_to_end(f"./prof record --off-cpu -o a -- {work}").cpu_seconds / run_to_end(work).cpu_seconds for _ in range(ROUNDS)]
    yield median_of("CPU time of a pipe ping-pong under record --off-cpu", ratios, "x", most=1.5)
    yield Figure("size of that recording, of two million switches", Path("a").stat().st_size / 2**20, " MB")


def output_of(command: str) -> str:
    done = subprocess.run(shlex.split(command), capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failed(f"{command}: {done.stderr}")
    return done.stdout


@contextmanager
def postgres(programs: Path) -> Iterator[tuple[str, int]]:
    """A server of its own that listens only in its folder. Gives pgbench's command and the server's pid."""
    folder = Path("user/postgres").resolve()
    shutil.rmtree(folder, ignore_errors=True)
    output_of(f"{AS_USER}{programs}/initdb --no-sync -U bench {folder}")
    output_of(f"{AS_USER}{programs}/pg_ctl -D {folder} -l {folder}/log -o \"-k {folder} -h '' -F\" start")
    try:
        pgbench = f"{programs}/pgbench -h {folder} -U bench postgres"
        output_of(f"{pgbench} -i -s {CLIENTS}")
        yield pgbench, int((folder / "postmaster.pid").read_text().split()[0])
    finally:
        output_of(f"{AS_USER}{programs}/pg_ctl -D {folder} -m immediate stop")
        shutil.rmtree(folder)


def throughput(command: str) -> float:
    return float(re.findall(r"tps = ([\d.]+)", output_of(command))[0])


def pgbench_loss() -> Iterator[Figure]:
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        print("pgbench is left out: it needs PostgreSQL", file=sys.stderr)
        return
    with postgres(found[-1].parent) as (pgbench, pid):
        work = f"{pgbench} -n -c {CLIENTS} -j 2 -T {SECONDS}"
        commands = {options: f"./prof record {options} -o a -p {pid} --children-too -- {work}" for options in ("-g", "--off-cpu")}
        by_perf = f"perf record -g -F 999 -B -N --no-bpf-event -o b -p {pid} -- {work}"
        # The tables grow as it runs, so the order turns round each time.
        rounds = [{command: throughput(command) for command in [*commands.values(), work, by_perf][:: (-1) ** turn]} for turn in range(ROUNDS + 1)]

    def losses(command: str) -> list[float]:
        return [100 * (1 - speeds[command] / speeds[work]) for speeds in rounds]

    yield median_of("throughput that pgbench loses under record -g", losses(commands["-g"]), "%")
    yield median_of("throughput that pgbench loses under perf record -g", losses(by_perf), "%")
    yield median_of("throughput that pgbench loses under record --off-cpu", losses(commands["--off-cpu"]), "%", most=5)


WAIT_OVERHEADS: dict[str, Callable[[], Iterator[Figure]]] = (
    {"overhead: ping-pong": ping_pong, "overhead: pgbench": pgbench_loss} if os.geteuid() == 0 else {}
)

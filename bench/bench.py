"""Times prof beside perf: bench.py [REGEX], for the rows whose names match.

Inputs are recorded once, by perf unless a row says otherwise, and kept in $BENCH_DIR. $NEWEST_PERF
and $SAMPLY name the other tools; a row is compared with those that are there.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rows import BUILT, INPUTS, ROWS, Row

ROOT = Path(__file__).resolve().parent.parent
WORK = Path(os.environ.get("BENCH_DIR", "/tmp/prof-bench"))
AS_USER = "setpriv --reuid=65534 --regid=65534 --clear-groups " if os.geteuid() == 0 else ""
LONGEST_RUN_S = 120


@dataclass
class Result:
    seconds: float
    megabytes: float


def find_peers() -> dict[str, str]:
    finder = ROOT.parent / "shared/tools/newest-perf"
    newest = os.environ.get("NEWEST_PERF") or (subprocess.getoutput(f"XDG_CACHE_HOME={WORK}/cache {finder} 2>/dev/null") if finder.exists() else "")
    found = {"perf": shutil.which("perf"), "newest": newest, "samply": os.environ.get("SAMPLY") or shutil.which("samply")}
    return {name: path for name, path in found.items() if path}


def prepare() -> None:
    """Everything is copied to where an ordinary user can run it too."""
    (WORK / "user").mkdir(parents=True, exist_ok=True)
    (WORK / "user").chmod(0o777)
    for file in [ROOT / "prof", *(ROOT / "bench/workloads").iterdir(), *(ROOT / "build/workloads" / name for name in BUILT)]:
        target = WORK / file.name
        if file.name == "prof" or not target.exists():
            target.unlink(missing_ok=True)
            shutil.copy(file, target)
    os.chdir(WORK)
    os.environ["HOME"] = str(WORK / "user")  # perf copies what it samples into ~/.debug


def make_inputs(command: str) -> None:
    for name in re.findall(r"[\w-]+\.data", command):
        if name in INPUTS and not Path(name).exists():
            make_inputs(INPUTS[name].replace("OUT", ""))
            print(f"recording {name}", file=sys.stderr)
            subprocess.run(INPUTS[name].replace("OUT", name), shell=True, check=True, stdout=subprocess.DEVNULL)


def measure(command: str) -> Result | None:
    """One run gives the memory; one that takes long also gives the time."""
    first = subprocess.run(
        ["time", "-f", "%e %M", "-o", "usage", "timeout", str(LONGEST_RUN_S), *shlex.split(command)],
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False,
    )
    seconds, kilobytes = map(float, Path("usage").read_text().split()[-2:])
    if first.returncode not in (0, 124):
        return None
    if seconds < 4:
        runs = max(3, min(30, int(1.5 / (seconds + 0.01))))
        subprocess.run(["hyperfine", "-N", "--runs", str(runs), "--export-json", "times.json", command], capture_output=True, check=True)
        seconds = json.loads(Path("times.json").read_text())["results"][0]["median"]
    return Result(seconds, kilobytes / 1024)


@contextlib.contextmanager
def beside(command: str) -> Iterator[None]:
    """Keeps a program running meanwhile. It prints a line once it is ready."""
    if not command:
        yield
        return
    with subprocess.Popen(shlex.split(command), stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        try:
            yield
        finally:
            process.kill()


def run_row(row: Row, peers: dict[str, str]) -> None:
    prefix = AS_USER if row.as_user else ""
    make_inputs(f"{row.prof} {row.peer}")
    with beside(row.beside):
        own = measure(prefix + row.prof.replace("TOOL", "./prof"))
        others = {
            name: measure(prefix + (row.peer or row.prof).replace("TOOL", path))
            for name, path in peers.items()
            if name in row.peers
        }
    cells = [f"{r.seconds * 1000:9.1f} {r.megabytes:6.0f}" if r else f"{'-':>9} {'-':>6}" for r in (own, *(others.get(name) for name in ("perf", "newest", "samply")))]
    best = min((result for result in others.values() if result), key=lambda result: result.seconds, default=None)
    ratio = best.seconds / own.seconds if best and own else None
    verdict = f"{ratio:7.1f}x {row.target:5g}x{'' if ratio >= row.target else '  MISSED'}" if ratio else ""
    print(f"{row.name:34} {'  '.join(cells)} {verdict}", flush=True)


def main(pattern: str) -> None:
    peers = find_peers()
    prepare()
    titles = "  ".join(f"{name + ' ms':>9} {'MB':>6}" for name in ("prof", "perf", "newest", "samply"))
    print(f"{'':34} {titles} {'ratio':>8} target")
    for row in ROWS:
        if not re.search(pattern, row.name):
            continue
        if row.needs_root and os.geteuid() != 0:
            print(f"{row.name:34} skipped: needs root")
        else:
            run_row(row, peers)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")

"""What the benchmark runs. TOOL stands for the profiler, and OUT for the input being made."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    name: str
    prof: str
    target: float = 3
    peer: str = ""  # the others' command, if it differs
    peers: tuple[str, ...] = ("perf", "newest")
    as_user: bool = False
    needs_root: bool = False
    beside: str = ""


BUILT = ["threads", "split", "words"]
PYTHON = "$(python3 -c 'import sys; print(sys.executable)')"
RECORD = "perf record -q --no-bpf-event -o OUT"

INPUTS = {
    "tiny.data": f"{RECORD} -e cpu-clock:u ./split 0.05",
    "flat.data": f"{RECORD} -e cpu-clock,task-clock -F 20000 {PYTHON} mixed.py 10",
    "node.data": f"{RECORD} -e cpu-clock -F 20000 -g node --perf-basic-prof mixed.js 10",
    "dwarf.data": f"{RECORD} -e cpu-clock -F 2000 -m 4096 --call-graph dwarf {PYTHON} mixed.py 10",
}

QUIET = "--no-bpf-event -B -N"

ROWS = [
    Row("record true, as a user", "TOOL record -o user/a -- true", 5, f"TOOL record {QUIET} -o user/b -- true", as_user=True),
    Row("record true, as root", "TOOL record -o a -- true", 2.5, f"TOOL record {QUIET} -o b -- true", needs_root=True),
    Row("record -a, 15,000 threads", "TOOL record -a -o a -- true", 3, f"TOOL record -a {QUIET} -o b -- true", needs_root=True, beside="./threads 15000 idle"),
    Row("stat true", "TOOL stat -- true", 2),
    Row("report, tiny", "TOOL report --stdio -i tiny.data"),
    Row("report, 400,000 flat", "TOOL report --stdio -i flat.data", 5),
    Row("report, 200,000 node stacks", "TOOL report --stdio -i node.data", 30),
    Row("report, 20,000 dwarf", "TOOL report --stdio -i dwarf.data", 15),
    Row("report, dwarf, no graph", "TOOL report --stdio --no-inline -g none -i dwarf.data", 2, "TOOL import --save-only -o samply.json dwarf.data", ("samply",)),
]

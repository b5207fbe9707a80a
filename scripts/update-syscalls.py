"""Brings util/syscall/declarations.c up to date with the kernel.

Numbers come from the kernel's headers, and parameters from the running kernel's tracepoints. What
neither tells, such as a call that only 32-bit programs have, is kept as the file has it. Run it as
root on x86-64, with tracefs mounted. With --check it only prints the rows that would change.
"""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

TABLE = Path(__file__).resolve().parent.parent / "util/syscall/declarations.c"
TRACEPOINTS = Path("/sys/kernel/tracing/events/syscalls")
ROW = re.compile(r'\t\{ "(\w+)", \{ ([\w, ]+) \}, "(.*)" \},\n')
ARM64_WANTS = "RENAMEAT NEW_STAT SET_GET_RLIMIT TIME32_SYSCALLS SYS_CLONE3 MEMFD_SECRET"
# In the order of enum syscall_abi.
HEADERS = [
    ["-include", "asm/unistd_64.h"],
    ["-include", "asm/unistd_32.h"],
    ["-include", "asm-generic/unistd.h", *(f"-D__ARCH_WANT_{want}" for want in ARM64_WANTS.split())],
]
NO_CALLS = {"syscalls", "arch_specific_syscall"}
KERNEL_NAMES = {"stat": "newstat", "fstat": "newfstat", "lstat": "newlstat", "uname": "newuname", "sendfile": "sendfile64", "umount2": "umount", "umount": "oldumount"}
# Calls of 32-bit programs that take what another takes, besides those that only add a suffix.
MODELS = {"mmap2": "mmap", "_newselect": "select", "ugetrlimit": "getrlimit", "fstatat64": "newfstatat"}
UNKNOWN = "..."


@dataclass
class Call:
    numbers: list[str] = field(default_factory=lambda: ["NONE"] * len(HEADERS))
    parameters: str = UNKNOWN


def read_numbers(flags: list[str]) -> dict[str, str]:
    defines = subprocess.run(["cpp", "-dM", *flags, "/dev/null"], capture_output=True, text=True, check=True).stdout
    values = dict(re.findall(r"#define (__NR\w+) (\w+)\n", defines))
    numbers = {name.removeprefix("__NR_"): values.get(value, value) for name, value in values.items() if name.startswith("__NR_")}
    return {name: number for name, number in numbers.items() if number.isdigit() and name not in NO_CALLS}


def read_parameters(name: str) -> str | None:
    path = TRACEPOINTS / f"sys_enter_{KERNEL_NAMES.get(name, name)}/format"
    if not path.exists():
        return None
    fields = re.findall(r"field:([^;]+);", path.read_text().partition("__syscall_nr;")[2])
    return ", ".join(re.sub(r"\* +", "*", each) for each in fields if "__data_loc" not in each)


def format_row(name: str, call: Call) -> str:
    return f'\t{{ "{name}", {{ {", ".join(call.numbers)} }}, "{call.parameters}" }},\n'


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    if not TRACEPOINTS.is_dir():
        parser.error(f"there is no {TRACEPOINTS}")
    text = TABLE.read_text()
    found = list(ROW.finditer(text))
    calls = {row[1]: Call(row[2].split(", "), row[3]) for row in found}
    for abi, flags in enumerate(HEADERS):
        for name, number in read_numbers(flags).items():
            calls.setdefault(name, Call()).numbers[abi] = number
    for name, call in calls.items():
        if (parameters := read_parameters(name)) is not None:
            call.parameters = parameters
        elif call.parameters == UNKNOWN and (parameters := read_parameters(MODELS.get(name, re.sub(r"(_time64|64|32)$", "", name)))) is not None:
            call.parameters = parameters
    rows = [format_row(name, calls[name]) for name in sorted(calls)]
    if options.check:
        sys.stdout.writelines(row for row in rows if row not in text)
    else:
        TABLE.write_text(text[: found[0].start()] + "".join(rows) + text[found[-1].end() :])
    return 0


if __name__ == "__main__":
    sys.exit(main())

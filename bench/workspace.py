"""The folder that the benchmark runs in, with its programs, its peers and its inputs."""

import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

from measure import Failed, expand
from rows import BUILT, INPUTS

ROOT = Path(__file__).resolve().parent.parent
WORK = Path(os.environ.get("BENCH_DIR", "/tmp/prof-bench"))


def find_peers() -> dict[str, str]:
    finder = ROOT.parent / "shared/tools/newest-perf"
    newest = os.environ.get("NEWEST_PERF") or (subprocess.getoutput(f"XDG_CACHE_HOME={WORK}/cache {finder} 2>/dev/null") if finder.exists() else "")
    found = {"perf": shutil.which("perf"), "newest": newest, "samply": shutil.which("samply", path=ROOT / "build/peers/bin")}
    return {name: path for name, path in found.items() if path}


def provide_runtime(program: str, folder: Path) -> Path | None:
    """For a program such as pythons/3.8/bin/python3: makes it one in the folder that any user may run, if there is that version."""
    kind, version, in_prefix = program.split("/", 2)
    source = Path("/usr") if version == "system" else ROOT / "build" / kind / version
    prefix = folder / kind / version
    if not (source / in_prefix).exists():
        return None
    if not prefix.exists():
        prefix.parent.mkdir(exist_ok=True)
        prefix.unlink(missing_ok=True)
        if all(parent.stat().st_mode & stat.S_IXOTH for parent in (source.resolve() / "bin").parents):
            prefix.symlink_to(source)
        else:
            shutil.copytree(source, prefix, symlinks=True)
    return prefix / in_prefix


def provide_python(version: str, folder: Path) -> Path | None:
    return provide_runtime(f"pythons/{version}/bin/python3", folder)


def prepare() -> None:
    """Copies everything to where an ordinary user can run it. Recorded binaries must not change."""
    (WORK / "user").mkdir(parents=True, exist_ok=True)
    (WORK / "user").chmod(0o777)
    for file in [ROOT / "prof", *(ROOT / "bench/workloads").iterdir()]:
        (WORK / file.name).unlink(missing_ok=True)
        shutil.copy(file, WORK)
    for name in BUILT:
        if not (WORK / Path(name).name).exists():
            shutil.copy(ROOT / "build" / name, WORK)
    os.chdir(WORK)
    os.environ["HOME"] = str(WORK / "user")  # perf copies what it samples into ~/.debug


def make_inputs(command: str) -> None:
    for name in re.findall(r"[\w-]+\.data", command):
        if not Path(name).exists():
            print(f"recording {name}", file=sys.stderr)
            recipe = expand(INPUTS[name]).replace("OUT", f"{name}.part")
            if subprocess.run(recipe, shell=True, check=False, stdout=subprocess.DEVNULL).returncode:
                raise Failed(f"cannot record {name}")
            Path(f"{name}.part").rename(name)

"""Markdown tables of results."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from measure import Failed

Cells = list[str]
JUDGING_TITLES = ("At least", "At most", "Target", "Result")


def verdict(**targets_met: bool) -> str:
    missed = [name for name, is_met in targets_met.items() if not is_met]
    return f"**missed** ({', '.join(missed)})" if missed else "met"


def print_table(titles: Cells, jobs: Iterable[Callable[[], Iterator[Cells]]], copy: TextIO | None = None) -> bool:
    """Returns whether every job could be run."""

    def print_row(cells: Cells) -> None:
        for output in filter(None, (sys.stdout, copy)):
            print("|", " | ".join(cells + [""] * (len(titles) - len(cells))), "|", file=output, flush=True)

    all_ran = True
    for index, job in enumerate(jobs):
        if index == 0:
            print()
            print_row(titles)
            print_row(["---"] * len(titles))
        try:
            for cells in job():
                print_row(cells)
        except Failed as failure:
            print_row([f"**failed**: `{failure}`".replace("|", "\\|")])
            all_ran = False
    return all_ran


def publish_figures(page: Path, table: str) -> None:
    """Puts a printed table's rows into the page's table with the same first title, without targets and verdicts."""
    titles, _, *rows = [line[2:-2].split(" | ") for line in table.splitlines()]
    width = len([title for title in titles if title not in JUDGING_TITLES])

    def merged(old: re.Match[str]) -> str:
        lines = {line.split(" | ")[0][2:]: line for line in old[0].splitlines()}
        for name, *cells in rows:
            name = re.sub(r"^(shape|sizes): ", "", name)
            if not name.startswith("**failed**"):
                lines[name] = f"| {' | '.join([name, *cells][:width])} |"
        return "".join(f"{line}\n" for line in lines.values())

    text, count = re.subn(rf"^\| {titles[0]} \|.*\n(\|.*\n)*", merged, page.read_text(), flags=re.MULTILINE)
    if count != 1:
        sys.exit(f"{page} must have one table '{titles[0]}', and has {count}")
    page.write_text(text)

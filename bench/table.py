"""Markdown tables of results."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

from measure import Failed

Cells = list[str]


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

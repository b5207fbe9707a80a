"""A fixed amount of ordinary Python work, with deep calls: trees.py FILE TIMES. It writes its time to FILE."""

import argparse
import ast
import copy
import sys
import time
from pathlib import Path

tree = ast.parse(Path(argparse.__file__).read_text())
start = time.perf_counter()
for _ in range(int(sys.argv[2])):
    ast.dump(copy.deepcopy(tree))
Path(sys.argv[1]).write_text(str(time.perf_counter() - start))

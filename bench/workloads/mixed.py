"""Ordinary Python work, spread over much of the interpreter: mixed.py SECONDS."""

import collections
import difflib
import json
import random
import re
import sys
import time
import zlib


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def one_round(rng: random.Random) -> None:
    words = ["".join(rng.choices("abcdefgh", k=rng.randint(2, 9))) for _ in range(3000)]
    text = " ".join(words)
    counts = collections.Counter(re.findall(r"\b[a-d]\w+", text))
    json.loads(json.dumps({"words": sorted(words, key=len), "counts": counts}))
    zlib.compress(text.encode())
    difflib.SequenceMatcher(None, text[:600], text[300:900]).ratio()
    compile("\n".join(f"{word}_ = len('{word}') * 2" for word in words[:200]), "x", "exec")
    fibonacci(20)


def main(seconds: float) -> None:
    rng = random.Random(1)
    end = time.process_time() + seconds
    while time.process_time() < end:
        one_round(rng)


main(float(sys.argv[1]))

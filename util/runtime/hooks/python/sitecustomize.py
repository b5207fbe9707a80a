"""Loads prof's hook into a Python that is starting, and covers its tracks.

Any version may come to run this, 2.7 included. Where the hook cannot work, nothing happens.
"""

import os
import sys


def forget(folder):
    # type: (str) -> None
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    sys.path_importer_cache.pop(folder, None)
    if os.path.exists(os.path.join(folder, "inherit")):
        return
    entries = os.environ.pop("PYTHONPATH").split(":")
    if entries != [folder]:
        os.environ["PYTHONPATH"] = ":".join(entry for entry in entries if entry != folder)


def load_hook(folder):
    # type: (str) -> None
    has_global_lock = "t" not in sys.abiflags
    if has_global_lock and not getattr(sys, "is_stack_trampoline_active")():
        spec = sys.modules["_frozen_importlib"].ModuleSpec("prof", None)
        spec.origin = os.path.join(folder, "prof-python.so")
        sys.modules["_imp"].create_dynamic(spec)


for step in forget, load_hook:
    try:
        step(os.path.dirname(__file__))
    except Exception:
        pass

# On to the module that this one hides. If there is none, site.py expects just that error.
this = sys.modules.pop("sitecustomize")
__import__("sitecustomize")

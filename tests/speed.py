"""A pytest plugin that keeps the suite quick. It is loaded first, before any heavy import."""

import gc
import os
import sys

# Without cached bytecode, each worker and each `oncall` process would compile every library again.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# The lab's Go servers hold little and share a few cores. This saves a third of their CPU.
os.environ |= {"GOGC": "400", "GOMAXPROCS": "1"}

# Modules and collected tests are never garbage, so searching them for cycles is wasted.
gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(100_000, 10, 10)
    gc.enable()

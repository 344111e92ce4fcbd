"""A pytest plugin that keeps the suite quick. It is loaded first, before any heavy import."""

import gc
import os
import sys
from inspect import iscoroutinefunction

import pytest

# Without cached bytecode, each worker and each `oncall` process would compile every library again.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# The lab's Go servers hold little and share a few cores. This saves a third of their CPU.
os.environ |= {"GOGC": "400", "GOMAXPROCS": "1"}
# The `oncall` command sets these too, since both make imports slow.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "PYDANTIC_DISABLE_PLUGINS": "__all__"}

# Modules and collected tests are never garbage, so searching them for cycles is wasted.
gc.disable()


def pytest_configure(config):
    config.option.loadscopereorder = False


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Orders the files so that the workers keep the cores busy and end together.

    End-to-end tests are long and mostly wait, so they start early, among other tests. Files that
    use no server are short, so they come last.
    """
    files = dict.fromkeys(item.path for item in items if iscoroutinefunction(item.function))
    waiting = [file for file in files if file.parent.name == "e2e"]
    place = {file: number for number, file in enumerate(files)}
    place |= {file: 4 * number for number, file in enumerate(waiting)}
    items.sort(key=lambda item: (place.get(item.path, sys.maxsize), item.path))


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(100_000, 10, 10)
    gc.enable()

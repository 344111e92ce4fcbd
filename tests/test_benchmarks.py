"""The benchmarks take too long to run here, but each must still start."""

import importlib
import pkgutil

import benchmarks

# This one runs in an environment of its own.
FOREIGN = "benchmarks.baro_ranking"


def test_every_benchmark_imports():
    names = {each.name for each in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")}

    assert {"benchmarks.accuracy", "benchmarks.commits.__main__"} <= names
    for name in sorted(names - {FOREIGN}):
        importlib.import_module(name)

"""Runs every benchmark, one after another. It takes about an hour, and wants a quiet machine.

python -m benchmarks [INCIDENTS]

INCIDENTS is a folder of labelled recordings. Without it, accuracy is not measured.
"""

import subprocess
import sys

RUNS = [
    ["peer"],
    ["features"],
    ["sweep_speed", "--services", "50"],
    ["sweep_speed", "--services", "500", "--series", "100000"],
    ["sweep_speed", "--services", "500", "--series", "545000"],
    ["estate"],
    ["sweep_faults"],
    ["sweep_healthy"],
    ["sweep_healthy", "--pointed"],
    ["real_stack"],
    ["real_stack", "--without", "traces"],
    ["real_stack", "--without", "traces", "--without", "logs"],
    ["inputs"],
    ["parts"],
    ["questions", "--repeat"],
    ["alerts"],
    ["prompt_size"],
    ["rubric"],
    ["commits"],
    ["redaction"],
    ["limits"],
    ["long_thread"],
    ["timeline"],
    ["load"],
    ["chaos"],
    ["chaos", "--replicas", "3"],
]


def main() -> int:
    labelled = [[name, folder] for folder in sys.argv[1:] for name in ("accuracy", "sweep_live")]
    labelled += [["fault_free", f"{folder}/fault-free"] for folder in sys.argv[1:]]
    failed = False
    for name, *arguments in RUNS + labelled:
        print(f"\n## {name} {' '.join(arguments)}", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}", *arguments]
        failed |= subprocess.run(command, check=False).returncode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main())

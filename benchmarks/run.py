"""Run every benchmark, or those named: ``python benchmarks/run.py pls simulate``."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent

if __name__ == "__main__":
    names = sys.argv[1:] or sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    failed = False
    for name in names:
        print(f"\n== {name}", flush=True)
        # A process each, so that one peer's thread pools and memory do not slow the next.
        line = [sys.executable, "-c", f"import bench_{name}; bench_{name}.run()"]
        failed |= subprocess.run(line, cwd=HERE).returncode != 0
    sys.exit(failed)

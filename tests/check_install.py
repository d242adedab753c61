"""Install as a stranger would, and run the demo: ``python tests/check_install.py python3.11 python3.13``.

For each Python, a wheel and a git URL go into a fresh environment, which is then made read-only.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1].resolve()


def run(*line, **options):
    subprocess.run([str(word) for word in line], check=True, **options)


def check(python, source, home):
    venv, work = home / "venv", home / "work"
    scripts = venv / ("Scripts" if os.name == "nt" else "bin")
    run(python, "-m", "venv", venv)
    run(scripts / "python", "-m", "pip", "install", "-q", source)
    (package,) = venv.glob("**/site-packages/leaflight")
    for path in [package, *package.rglob("*")]:
        path.chmod(path.stat().st_mode & ~0o222)
    assert not os.access(package, os.W_OK), "root ignores permissions: run this as an ordinary user"
    work.mkdir()
    caches = {"LEAFLIGHT_CACHE": str(home / "cache"), "XDG_CACHE_HOME": str(home / "user-cache")}
    run(scripts / "leaflight", "demo", "-o", "demo", cwd=work, env={**os.environ, **caches})
    assert (work / "demo/fit/report.html").exists() and (work / "demo/map/cab.tif").exists()
    print(f"passed: {python} with {source}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as wheels:
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", wheels, ROOT)
        for python in sys.argv[1:] or [sys.executable]:
            for source in (next(Path(wheels).glob("*.whl")), f"git+{ROOT.as_uri()}"):
                with tempfile.TemporaryDirectory() as home:
                    check(python, source, Path(home))

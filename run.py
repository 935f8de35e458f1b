"""Runs CrowdStudio from a checkout, in an environment that it makes in `.venv`.

python run.py              open the window
python run.py ARGUMENTS    the same as `crowdstudio ARGUMENTS`
python run.py test [...]   run the tests, passing any further arguments to pytest
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install the project, unless it is installed and its requirements have not changed."""
    constraints = ROOT / "constraints.txt"
    wanted = (ROOT / "pyproject.toml").read_bytes() + constraints.read_bytes() + extras.encode()
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Setting up .venv; this takes a minute or two, once.", file=sys.stderr)
    if not PYTHON.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--constraint", constraints]
    subprocess.run([*pip, "--editable", f".{extras}"], check=True, cwd=ROOT, stdout=sys.stderr)
    stamp.touch()


def run_tests(arguments: list[str]) -> int:
    install("[test]")
    # Where Qt lacks a library, this says which to install; pytest would only crash.
    with tempfile.TemporaryDirectory() as folder:
        window = [PYTHON, "-m", "crowdstudio", "--screenshot", "start", Path(folder, "start.png")]
        status = subprocess.call(window, env={**os.environ, "CROWDSTUDIO_HOME": folder})
    return status or subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", *arguments], cwd=ROOT)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("CrowdStudio needs Python 3.11 or later.")
    try:
        if arguments[:1] == ["test"]:
            return run_tests(arguments[1:])
        install("")
    except subprocess.CalledProcessError:
        sys.exit("Setting up .venv failed; see above. Delete that folder before trying again.")
    return subprocess.call([PYTHON, "-m", "crowdstudio", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

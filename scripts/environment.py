"""What scripts/install does once it has found a Python. It installs and builds only what has changed."""

import argparse
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNTIME = ROOT / "requirements.txt"
DEV = ROOT / "requirements-dev.txt"
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
STAMP = VENV / "roundlog.installed"
# A marker that outlives a run shows that the run was interrupted.
CREATING = VENV / "roundlog.creating"
INSTALLING = VENV / "roundlog.installing"


def works(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def fingerprint(requirements: Path) -> str:
    """The checkout's path counts too, since an editable install points at it."""
    parts = [bytes(ROOT), requirements.read_bytes(), (ROOT / "pyproject.toml").read_bytes()]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def is_installed(requirements: Path) -> bool:
    return PYTHON.exists() and STAMP.exists() and fingerprint(requirements) in STAMP.read_text()


def create() -> None:
    if CREATING.exists():
        shutil.rmtree(VENV)
    VENV.mkdir(exist_ok=True)
    CREATING.touch()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", VENV], check=True)


def find_pip() -> list[str | Path]:
    """Environments made by uv have no pip, and Debian's Python has no ensurepip."""
    if works(PYTHON, "-m", "pip", "--version"):
        return [PYTHON, "-m", "pip"]
    # Without the option there is no `pip` command, and in an activated .venv that would be the machine's.
    if works(PYTHON, "-m", "ensurepip", "--default-pip"):
        return [PYTHON, "-m", "pip"]
    if works(sys.executable, "-m", "pip", "--python", PYTHON, "--version"):
        return [sys.executable, "-m", "pip", "--python", PYTHON]
    sys.exit("This Python has no pip; install it (on Debian and Ubuntu, the package python3-venv).")


def install(requirements: Path) -> None:
    """Leaves alone what is at its pinned version already, and what is not pinned."""
    print(f"Installing {requirements.name} into .venv...", file=sys.stderr)
    if CREATING.exists() or not (VENV / "pyvenv.cfg").exists():
        create()
    elif not works(PYTHON, "-c", "import sys; sys.exit(sys.version_info < (3, 15))"):
        sys.exit(f"{VENV} has no working Python 3.15 or newer; delete that folder and try again.")
    command = [*find_pip(), "install", "--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile"]
    if INSTALLING.exists():
        command.append("--ignore-installed")  # pip takes a half-written package for a whole one
    INSTALLING.touch()
    if subprocess.run([*command, "--requirement", requirements, "--editable", ROOT]).returncode:
        sys.exit("The packages could not be installed; see pip's message above.")
    INSTALLING.unlink()
    CREATING.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/install", description="Installs Roundlog into .venv.")
    parser.add_argument("--dev", action="store_true", help="with what the tests and linters need")
    requirements = DEV if parser.parse_args().dev else RUNTIME
    fcntl.flock(os.open(ROOT, os.O_RDONLY), fcntl.LOCK_EX)  # one install at a time
    if not is_installed(requirements):
        STAMP.unlink(missing_ok=True)
        install(requirements)
        covered = {RUNTIME, requirements}  # DEV repeats the pins of RUNTIME
        STAMP.write_text("\n".join(map(fingerprint, covered)))
    sys.exit(subprocess.run([PYTHON, ROOT / "scripts" / "build_console.py"]).returncode)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted; run the command again to finish the install.")

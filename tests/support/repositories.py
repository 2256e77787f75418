"""Scratch git repositories."""

import subprocess
from pathlib import Path

_IDENTITY = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com")


def git(folder: Path, *arguments: object, check: bool = True) -> str:
    """Run git as a person or an agent would."""
    command = ["git", *_IDENTITY, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout.strip()


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder: Path, files: dict[str, str]) -> str:
    write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--message", f"Write {', '.join(files)}")
    return git(folder, "rev-parse", "HEAD")


def new_repository(folder: Path) -> Path:
    """With a README on `main`."""
    folder.mkdir(parents=True)
    git(folder, "init", "--initial-branch=main", "--template=")
    commit(folder, {"README": "hello\n"})
    return folder

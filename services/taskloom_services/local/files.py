"""Files and folders that only their owner can read. It must stay light."""

from pathlib import Path

from taskloom_services.foundation.files import replace_file


def private_folder(folder: Path) -> Path:
    """Make the folder for its owner alone. One that exists keeps its mode."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_private(path: Path, text: str) -> None:
    replace_file(path, text, durable=True)

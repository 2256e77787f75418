"""The memory that processes use."""

import contextlib

import psutil

from taskloom import limits


def own_mebibytes(process: psutil.Process) -> float:
    """With shared pages divided among their users (PSS), where the system tells that."""
    with contextlib.suppress(psutil.NoSuchProcess):
        memory = process.memory_full_info()
        return getattr(memory, "pss", memory.rss) / limits.MIB
    return 0


def mebibytes(pid: int) -> float:
    """Of a process and all of its descendants."""
    root = psutil.Process(pid)
    return sum(map(own_mebibytes, (root, *root.children(recursive=True))))

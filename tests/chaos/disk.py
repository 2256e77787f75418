"""A disk for the servers' data that can be filled without touching the machine's own."""

import contextlib
import ctypes
import errno
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from taskloom.limits import MIB

#: A tmpfs takes only the memory that its files need. A million commands need about a third of this.
CAPACITY_BYTES = 4096 * MIB
#: More than the servers write while the disk shrinks, since it cannot get smaller than its files.
BALLAST_BYTES = 64 * MIB

_CLONE_NEWNS = 0x20000


def keep_mounts_private():
    """Whether we may mount. If so, what we mount goes with our processes, however they end.

    Only threads that start later share the new namespace, so call this first.
    """
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(_CLONE_NEWNS) != 0:
        return False
    return subprocess.run(["mount", "--make-rprivate", "/"], capture_output=True).returncode == 0


@dataclass(frozen=True)
class Disk:
    folder: Path
    can_fill: bool

    @classmethod
    @contextlib.contextmanager
    def open(cls, folder, may_mount):
        folder.mkdir()
        with contextlib.ExitStack() as undo:
            undo.callback(shutil.rmtree, folder)
            if may_mount:
                _run("mount", "-t", "tmpfs", "-o", f"size={CAPACITY_BYTES}", "chaos", folder)
                undo.callback(_run, "umount", "--lazy", folder)
            yield cls(folder, can_fill=may_mount)

    @contextlib.contextmanager
    def full(self):
        assert self.folder.is_mount(), "Only a disk of our own is ever filled."
        ballast = self.folder / "ballast"
        try:
            self._resize(shutil.disk_usage(self.folder).used + BALLAST_BYTES)
            with ballast.open("wb", buffering=0) as file:
                try:
                    while True:
                        file.write(bytes(MIB))
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise
            yield
        finally:
            ballast.unlink(missing_ok=True)
            self._resize(CAPACITY_BYTES)

    def _resize(self, size):
        _run("mount", "-o", f"remount,size={size}", self.folder)


def _run(*command):
    subprocess.run(command, check=True, capture_output=True)

"""Programs from conda-forge, in a cache that all homes share."""

import os
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

from taskloom_services.foundation.locks import locked_file
from taskloom_services.foundation.settings import SetupError
from taskloom_services.local import Progress, python_module
from taskloom_services.local.program import Program, run_to_end
from taskloom_services.local.settings import LocalSettings


class Package(NamedTuple):
    title: str
    folder: str
    spec: str

    def programs(self, settings: LocalSettings) -> Path:
        return settings.cache / self.folder / "bin"

    def is_installed(self, settings: LocalSettings) -> bool:
        return self._seal(settings).exists()

    async def install(self, settings: LocalSettings, progress: Progress) -> Path:
        """Install it unless that is done, and return the folder of its programs."""
        if not self.is_installed(settings):
            _make_cache(settings.cache)
            waiting = f"Waiting for another download of {self.title}."
            async with locked_file(
                settings.cache / f"{self.folder}.lock", cache(lambda: progress(waiting))
            ):
                if not self.is_installed(settings):
                    await self._download(settings, progress)
        return self.programs(settings)

    async def _download(self, settings: LocalSettings, progress: Progress) -> None:
        progress(f"Fetching {self.title} into {settings.cache}. This happens once.")
        # A package has its final path written into it, so it cannot be built aside and renamed.
        prefix, scratch = settings.cache / self.folder, settings.cache / f"{self.folder}.partial"
        for interrupted in (prefix, scratch):
            shutil.rmtree(interrupted, ignore_errors=True)
        arguments = (settings.conda_channel, self.spec, str(prefix), str(scratch))
        command = python_module("local.conda_install", *arguments)
        installer = Program(
            f"The download of {self.title}", command, settings.cache, os.environ, umask=0o022
        )

        def relay(line: str) -> None:
            if line.startswith("Downloaded "):
                progress(line)

        try:
            await run_to_end(installer, progress=relay)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        self._seal(settings).touch()

    def _seal(self, settings: LocalSettings) -> Path:
        return settings.cache / self.folder / ".complete"


def _make_cache(folder: Path) -> None:
    """Only the folders that we make are opened to others: Postgres may run as another user."""
    try:
        for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
            missing.mkdir(exist_ok=True)
            missing.chmod(0o755)
    except OSError as error:
        hint = "Set TASKLOOM_CACHE to a folder that you can write to."
        raise SetupError(f"Cannot make the cache {folder}: {error.strerror}. {hint}") from error

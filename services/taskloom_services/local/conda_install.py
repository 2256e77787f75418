"""Installs one conda package. It runs as a program of its own, which Ctrl-C can end at once."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Final

import rattler

SILENCE_SECONDS: Final = 60
REPORTS: Final = 5


class _Reporter:
    def __init__(self, records: list[rattler.RepoDataRecord]) -> None:
        self._sizes = {record.name.normalized: record.size or 0 for record in records}
        self._total = sum(self._sizes.values()) or 1
        self._done = 0

    def on_link_start(self, operation: int, package_name: str) -> int:
        before, self._done = self._done, self._done + self._sizes.get(package_name, 0)
        if before * REPORTS // self._total < self._done * REPORTS // self._total:
            print(f"Downloaded {self._done / 1e6:.0f} of {self._total / 1e6:.0f} MB.", flush=True)
        return operation


async def install(channel: str, spec: str, prefix: Path, scratch: Path) -> None:
    client = rattler.Client.default_client(max_retries=1, timeout=SILENCE_SECONDS)
    records = await rattler.solve(
        [channel],
        [spec],
        gateway=rattler.Gateway(cache_dir=scratch / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        prefix,
        cache_dir=scratch / "packages",
        client=client,
        execute_link_scripts=False,
        show_progress=False,
        reporter=_Reporter(records),  # type: ignore[arg-type]
    )


def main(channel: str, spec: str, prefix: str, scratch: str) -> None:
    status = 0
    try:
        asyncio.run(install(channel, spec, Path(prefix), Path(scratch)))
    except Exception as error:  # Rattler's errors share no base class.
        print(error, flush=True)
        status = 1
    os._exit(status)  # Rattler's threads can crash an interpreter that is shutting down.


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Reading a backup, all of it, before anything is changed."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from taskloom_services.foundation.schema import refuse_newer_schema
from taskloom_services.foundation.settings import SetupError
from taskloom_services.local.backups.tools import Tools

_SIGNATURE: Final = b"PGDMP"
_ROWS: Final = re.compile(r"^COPY \S+ \((.*?)\) FROM stdin;\n(.*?)^\\\.$", re.MULTILINE | re.DOTALL)
#: The tools write it whatever the server, and Postgres before 17 refuses it.
_TOO_NEW: Final = b"SET transaction_timeout = 0;"
_PREAMBLE_BYTES: Final = 4096


@dataclass(frozen=True)
class Archive:
    path: Path
    tools: Tools

    async def workspaces(self) -> list[str]:
        """Their names. It refuses a file that this version cannot restore."""
        with self.path.open("rb") as file:
            is_dump = file.read(len(_SIGNATURE)) == _SIGNATURE
        migrations = await self._column("_pogo_migration", "migration_id") if is_dump else []
        workspaces = await self._column("workspaces", "name") if migrations else []
        if not workspaces:
            raise SetupError(
                f"{self.path} is not a Taskloom backup. `taskloom backup FILE` makes one, and "
                "`taskloom import` reads exports."
            )
        refuse_newer_schema(set(migrations), f"{self.path} was made")
        return workspaces

    async def unpack(self, script: Path) -> None:
        """Write the SQL that restores it."""
        await self._read("--no-owner", "--no-privileges", "--no-tablespaces", f"--file={script}")
        with script.open("r+b") as file:
            preamble = file.read(_PREAMBLE_BYTES)
            file.seek(0)
            file.write(preamble.replace(_TOO_NEW, b" " * len(_TOO_NEW)))

    async def _column(self, table: str, name: str) -> list[str]:
        script = await self._read("--data-only", "--schema=public", f"--table={table}", "--file=-")
        found = _ROWS.search(script)
        columns = found[1].split(", ") if found else []
        if found is None or name not in columns:
            return []
        return [row.split("\t")[columns.index(name)] for row in found[2].split("\n")[:-1]]

    async def _read(self, *options: str) -> str:
        try:
            return await self.tools.run("pg_restore", *options, str(self.path))
        except SetupError as error:
            lines = str(error).splitlines()
            cause = "\n".join(line for line in lines if "pg_restore: " in line)
            raise SetupError(
                f"{self.path} cannot be read to its end: it may be cut short or damaged. "
                f"Nothing was restored.\n{cause}"
            ) from None

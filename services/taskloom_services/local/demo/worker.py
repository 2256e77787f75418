"""Stands in for a coding agent: it reads its brief, takes a moment and leaves a file."""

import os
import sys
import time
from pathlib import Path
from typing import Final

WORK_SECONDS: Final = 0.4
NEEDY_TASK: Final = "mailer"
NEEDED_FILE: Final = "mail.env"


def main() -> None:
    task, brief = os.environ["TASKLOOM_TASK"], sys.stdin.read()
    time.sleep(WORK_SECONDS)
    if task == NEEDY_TASK and not Path(NEEDED_FILE).exists():
        sys.exit(f"Cannot find the mail relay: {NEEDED_FILE} is missing.")
    Path(f"{task}.md").write_text(brief, "utf-8")
    print(f"Wrote {task}.md.")


if __name__ == "__main__":
    main()

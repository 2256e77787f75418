"""The section that tells an agent to use the board. Clients may share a file, so it names none."""

import re
from typing import Final

from taskloom_services.cli.setup.text_file import TextFile

BEGIN: Final = "<!-- taskloom:begin -->"
END: Final = "<!-- taskloom:end -->"
SECTION: Final = f"""{BEGIN}
## Taskloom

Tasks here are shared with other agents and people, through the `taskloom` MCP tools.

- Start with `get_context`, and resume what it lists in `your_tasks`.
- Claim before you work: `next_task` takes the best ready task, and `claim_task` a given one. Read
  the brief that comes with it. If a claim is refused, take another task.
- Record progress with `update_task` and a `log_entry`, so that another agent could carry on.
- Finish with `complete_task` and a summary. If you cannot, give it `status: failed` and the reason.
- Add work that you discover with `create_task`, or with `create_project` for a plan.
{END}"""

_MARKER: Final = re.compile(rf"^(?:{BEGIN}|{END})(?=[ \t\r]*$)", re.MULTILINE)


def with_section(file: TextFile) -> str:
    text = file.text
    markers = list(_MARKER.finditer(text))
    if not markers:
        is_set_off = not text or text.endswith("\n\n")
        gap = "" if is_set_off else "\n" if text.endswith("\n") else "\n\n"
        return f"{text}{gap}{SECTION}\n"
    if [marker[0] for marker in markers] != [BEGIN, END]:
        cause = f"There must be one {BEGIN}, and one {END} after it."
        raise file.problem_at(markers[-1].start(), cause)
    return text[: markers[0].start()] + SECTION + text[markers[1].end() :]

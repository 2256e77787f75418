"""Keeping a session's secrets out of all that it reports."""

import re
from collections.abc import Mapping
from typing import Final

from taskloom_services.foundation.secret_shapes import HIDDEN, SECRET_SHAPES

#: A shorter value is a switch or a placeholder, and hiding it would garble ordinary text.
_SHORTEST_SECRET: Final = 8
_SECRET_NAME: Final = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|(^|_)(AUTH|PAT)($|_)", re.I)


class Redactor:
    """It hides Taskloom and GitHub tokens, logins in URLs, and variables named like secrets."""

    def __init__(self, environment: Mapping[str, str], token: str) -> None:
        values = [value for name, value in environment.items() if _SECRET_NAME.search(name)]
        # By line, because output is redacted as its lines arrive.
        lines = {line.strip() for value in values for line in value.splitlines()}
        secrets = sorted(lines | {token.rpartition(".")[2]}, key=len, reverse=True)
        literals = (re.escape(each) for each in secrets if len(each) >= _SHORTEST_SECRET)
        self._pattern = re.compile("|".join((*SECRET_SHAPES, *literals)))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(HIDDEN, text)

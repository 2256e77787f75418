"""Showing what is wrong with a server's setup as any other refusal is shown."""

import contextlib
from collections.abc import Iterator

from taskloom.errors import Refusal


@contextlib.contextmanager
def refusing_setup_errors() -> Iterator[None]:
    from taskloom_services.foundation.settings import SetupError

    try:
        yield
    except SetupError as error:
        raise Refusal(str(error)) from error

"""The dispatcher: gives assigned tasks real agent sessions."""

from typing import Final

NAME: Final = "dispatcher"

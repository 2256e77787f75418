"""JSON, as every part of Taskloom writes and reads it."""

from typing import Final

import msgspec

to_json: Final = msgspec.json.Encoder().encode
from_json: Final = msgspec.json.Decoder().decode

#: What `to_json` raises for a value that JSON or UTF-8 cannot hold.
UNENCODABLE: Final = (TypeError, ValueError, RecursionError)

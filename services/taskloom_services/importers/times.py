"""Reading times in the many ways that they are written. One without a zone is in UTC."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Final

from taskloom.errors import InvalidCommand
from taskloom_services.importers.rows import Json, Reason, Row

TIME_FIELDS: Final = (
    "created_at",
    "updated_at",
    "claimed_at",
    "completed_at",
    "due",
    "scheduled_at",
    "retry_at",
)

_DAY_AND_MONTH: Final = re.compile(r"(?:[^\W\d]+,? )?(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)\b")
_SPREADSHEET_DAYS: Final = re.compile(r"[2-7]\d{4}([.,]\d+)?")
_SPREADSHEET_EPOCH: Final = datetime(1899, 12, 30, tzinfo=UTC)
_UNIX_TIME: Final = re.compile(r"(\d{10})(\d{3}|\.\d+)?")
#: As JavaScript writes it: GMT+0100 (Central European Time). `dateutil` would reverse the sign.
_NAMED_OFFSET: Final = re.compile(r"(?:GMT|UTC)([+-]\d[\d:]*)(?: \(.*\))?$")
_MONTHS: Final = 12


def read_times(rows: list[Row], day_first: bool | None) -> None:
    """Replace each time's text. Unless `day_first` is given, the file's dates must settle it."""
    if day_first is None:
        day_first = _day_first([(row.place, owner[name]) for row, owner, name in _times(rows)])
    for row, owner, name in _times(rows):
        written = owner.pop(name)
        try:
            moment = _parse(written, day_first)
            if moment.year > 1:  # Go writes the year 1 for "never".
                owner[name] = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        except (ValueError, OverflowError):
            row.original[name if owner is row.fields else f"note_{name}"] = written
            row.change(Reason.VALUE, f"`{name}` is left out: '{written[:100]}' is not a time.")


def certain_date(written: str) -> str | None:
    """As 2030-01-31, if the text spells out a date that can be read in only one way."""
    if ":" in written or written.isdecimal():
        return None
    try:
        return _parse(written, _day_first([("", written)])).date().isoformat()
    except (InvalidCommand, ValueError, OverflowError):
        return None


def _times(rows: list[Row]) -> Iterator[tuple[Row, Json, str]]:
    for row in rows:
        for name in TIME_FIELDS:
            if name in row.fields:
                yield row, row.fields, name
        for note in row.notes:
            if "created_at" in note:
                yield row, note, "created_at"


def _day_first(times: list[tuple[str, str]]) -> bool:
    proven: set[bool] = set()
    doubtful = []
    for place, written in times:
        if found := _DAY_AND_MONTH.match(written):
            first, second = int(found[1]), int(found[3])
            if (first > _MONTHS) != (second > _MONTHS):
                proven.add(first > _MONTHS)
            elif first != second and first <= _MONTHS:
                doubtful.append((place, written, found[2]))
    if len(proven) == 1:
        return proven.pop()
    for place, written, separator in doubtful:
        if proven or separator != ".":
            raise InvalidCommand(
                f"{place}: In the date {written}, either number could be the month.",
                "Add `--dates day-first` or `--dates month-first`. Nothing was imported.",
                place=place,
            )
    return True


def _parse(written: str, day_first: bool) -> datetime:
    if _SPREADSHEET_DAYS.fullmatch(written):
        days = float(written.replace(",", "."))
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86_400))
    if unix := _UNIX_TIME.fullmatch(written):
        return datetime.fromtimestamp(float(f"{unix[1]}.{(unix[2] or '0').lstrip('.')}"), UTC)
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        return _parse_freely(written, day_first and bool(_DAY_AND_MONTH.match(written)))


def _parse_freely(written: str, day_first: bool) -> datetime:
    from dateutil import parser

    written = _NAMED_OFFSET.sub(r" \1", written)
    # What the text leaves out is taken from the default, so two defaults show a partial date.
    one, other = (
        parser.parse(written, dayfirst=day_first, default=default, tzinfos=_zone)
        for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
    )
    if one != other:
        raise ValueError(written)
    return one


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError(name)  # CST and IST each name several zones.
    return offset or 0

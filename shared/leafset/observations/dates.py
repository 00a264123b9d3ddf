"""Dates as labels, spreadsheets and cameras write them."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from leafset.errors import OptionError

_LONGEST_TEXT = 100
_YEARS = range(1500, 2101)
_SHORT_RANGE = datetime.timedelta(days=7)
_EARLIEST_ZONE = datetime.timezone(datetime.timedelta(hours=14))
_EXCEL_EPOCH = datetime.date(1899, 12, 30)
# In English, French, German, Spanish, Italian, Portuguese and Dutch, and as herbaria number them.
_MONTH_WORDS = (
    "i january janvier januar enero gennaio janeiro januari",
    "ii february fevrier februar febrero febbraio fevereiro februari",
    "iii march mars marz marzo marco maart mrz mrt",
    "iv april avril abril aprile",
    "v may mai mayo maggio maio mei",
    "vi june juin juni junio giugno junho",
    "vii july juillet juli julio luglio julho",
    "viii august aout agosto augustus",
    "ix september septembre septiembre settembre setembro",
    "x october octobre oktober octubre ottobre outubro",
    "xi november novembre noviembre novembro",
    "xii december decembre dezember diciembre dicembre dezembro",
)
# What databases and Excel write for an empty date, and "sine dato".
_NO_DATE = re.compile(r"[0\W]*|s\.? ?d\.?|no date|undated|1899-12-3[01]|1900-01-00|9999.*|0001-.*")
_TIME = re.compile(
    r"(?:(?<=\d)t|,? (?:at )?)\d\d?(?:[:h]\d\d){1,2}(?:[.,]\d+)?(?: ?[ap]\.?m\b\.?)?"
    r"(?: ?(?:z|[a-z]{3,4})\b)?(?: ?[+-]\d\d(?::?\d\d)?\b)?(?: \(.*\))?"
)
_FILLER = re.compile(
    r"^(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b|(?<=\d)(st|nd|rd|th|er)\b"
    r"|\b(of|de|del)\b"
)
_ISO_RANGE = re.compile(r"(\d{4}(?:-\d\d){0,2})/(\d{4}(?:-\d\d){0,2}|(?:\d\d-)?\d\d)")
_SPELLED_RANGE = re.compile(r"(.*\d{4}.*) (?:[-–]|to) (.*\d{4}.*)|(\d{4})[-–](\d{4})")
_DAYS_RANGE = re.compile(r"^(\d\d?)\.? ?[-–] ?\d\d?(?=[. ]+(?:[a-z]|\d\d?\.\d{4}))")
_YEAR_LAST = re.compile(r"(\d\d?)\W+(\d\d?)\W+(\d{4}|\d\d)\b")


def read_date(text: str, day_first: bool | None = None) -> str | None:
    """In ISO 8601, as far as it is known: `2024-05-12`, `2024-05` or `2024`. Raises OptionError.

    `day_first` settles a date such as 03/04/2024. A range of up to a week is its first day, and
    a longer one the month or the year that holds it.

    >>> read_date("12.V.1998"), read_date("2024-05-01/31")
    ('1998-05-12', '2024-05')
    """
    try:
        date = _read(_simplified(text), day_first)
    except _Ambiguous as both:
        first, second = both.args
        raise OptionError(
            "invalid_date", f"the date {text!r} may be {first} or {second}; write it as one of them"
        ) from None
    except (ValueError, OverflowError):
        raise OptionError(
            "invalid_date", f"{text[:_LONGEST_TEXT]!r} is no date; write it as 2024-05-31"
        ) from None
    if date and date > datetime.datetime.now(_EARLIEST_ZONE).date().isoformat():
        raise OptionError("invalid_date", f"the date {date} is in the future; check its year")
    return date


def is_day_first(column: Iterable[str]) -> bool | None:
    """What the dates with a day above 12 say of the others. None if they are silent, or differ."""
    orders = set()
    for text in set(column):
        if found := _YEAR_LAST.match(_simplified(text)):
            first, second = int(found[1]), int(found[2])
            if min(first, second) <= 12 < max(first, second) <= 31:
                orders.add(first > 12)
    return orders.pop() if len(orders) == 1 else None


class _Ambiguous(Exception):
    """Holds the two readings."""


def _simplified(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text[:_LONGEST_TEXT].casefold())
    plain = " ".join(re.sub(r"[\u0300-\u036f]", "", letters).split())
    return _FILLER.sub("", _TIME.sub("", plain)).strip(" ,'[]")


@lru_cache(maxsize=16384)
def _read(text: str, day_first: bool | None) -> str | None:
    if _NO_DATE.fullmatch(text):
        return None
    if (found := _ISO_RANGE.fullmatch(text)) and len(found[1] + found[2]) > len("202405"):
        # The end may leave out what it shares with the start.
        start, end = found[1], found[2]
        ends = [start, end if end[:4].isdigit() and len(end) > 3 else start[: -len(end)] + end]
    elif found := _SPELLED_RANGE.fullmatch(text):
        ends = [end for end in found.groups() if end]
    else:
        return _iso(*_numbers(_DAYS_RANGE.sub(r"\1", text), day_first))
    first, last = (_numbers(end, day_first) for end in ends)
    if len(first) == len(last) == 3 and abs(_day(*last) - _day(*first)) <= _SHORT_RANGE:
        return _iso(*first)
    start, end = _iso(*first), _iso(*last)
    return next((start[:length] for length in (7, 4) if start[:length] == end[:length]), None)


def _numbers(text: str, day_first: bool | None) -> list[int]:
    """The year, and the month and the day where they are given."""
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _of_day(_EXCEL_EPOCH + datetime.timedelta(days=int(text[:5])))
    if found := re.fullmatch(r"(\d{4})(\d\d)(\d\d)([t_ ]?\d{6}z?)?", text):
        return [int(part) for part in found.groups()[:3]]
    if re.fullmatch(r"\d{10}(\d{3})?", text):
        return _of_day(datetime.datetime.fromtimestamp(int(text[:10]), datetime.UTC))
    digits, words = re.findall(r"\d+", text), re.findall(r"[^\W\d_]+", text)
    months = [_month(word) for word in words]
    if not digits or len(months) > 1 or len(digits) + len(months) > 3:
        raise ValueError(text)
    if len(digits[0]) == 4:
        return [int(digits[0]), *months, *map(int, digits[1:])]
    year, others = _year(digits[-1], len(digits) + len(months) == 3), [*map(int, digits[:-1])]
    if len(others) < 2:
        return [year, *months, *others]
    day, month = others
    if day == month or max(day, month) > 12 or not min(day, month):
        return [year, *sorted(others, key=lambda number: (not number, number))]
    if day_first is None:
        raise _Ambiguous(_iso(year, month, day), _iso(year, day, month))
    return [year, month, day] if day_first else [year, day, month]


def _year(digits: str, is_whole_date: bool) -> int:
    if len(digits) == 4:
        return int(digits)
    if len(digits) != 2 or not is_whole_date:
        raise ValueError(digits)
    this_year = datetime.date.today().year
    return this_year - (this_year - int(digits)) % 100


def _month(word: str) -> int:
    (month,) = (
        number
        for number, names in enumerate(map(str.split, _MONTH_WORDS), start=1)
        if word == names[0] or (len(word) > 2 and any(name.startswith(word) for name in names[1:]))
    )
    return month


def _of_day(day: datetime.date) -> list[int]:
    return [day.year, day.month, day.day]


def _day(year: int, month: int = 0, day: int = 0) -> datetime.date:
    if year not in _YEARS or (day and not month):
        raise ValueError(year)
    return datetime.date(year, month or 1, day or 1)


def _iso(year: int, month: int = 0, day: int = 0) -> str:
    """Herbaria write 00 for a month or a day that is not known."""
    return _day(year, month, day).isoformat()[: 10 if day else 7 if month else 4]

"""Parsing of dates and quantities, whose spellings differ between tables."""

import re

_MONTH_PREFIXES = (
    "jan ene gen янв",
    "feb fev fév фев",
    "mar mär mrt мар",
    "apr abr avr апр",
    "may mai mei mag май мая",
    "jun juin giu июн",
    "jul juil lug июл",
    "aug ago aoû aou авг",
    "sep set сен",
    "oct okt ott out окт",
    "nov ноя",
    "dec dez dic déc дек",
)
_MONTHS = frozendict(
    (prefix, month)
    for month, prefixes in enumerate(_MONTH_PREFIXES, 1)
    for prefix in prefixes.split()
)
_TIME_OR_WEEKDAY = re.compile(r"(?:t|\s+)\d{1,2}:\d\d.*|^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_DATE_PART = re.compile(r"(\d+)(?:st|nd|rd|th|er|[年月日년월일])?|([^\W\d_]{3,})")
_ISO_DATE = re.compile(r"\s*(?:18|19|20)(\d\d)-?(\d\d)-?(\d\d)(?:$|[ T])", re.ASCII)
_PLAIN_NUMBER = re.compile(r"\d{1,30}(?:\.\d+)?")
_QUANTITY = re.compile(
    r"(?P<prefix>[^\w.,]*(?:[A-Z]{3})?[^\w.,]*)(?P<digits>[.,]?\d[\d.,'’\s]{0,30})"
    r"(?P<exponent>[eE][-+]?\d{1,2})?(?P<suffix>\D{0,4})"
)
# Quantities are passed to the core as 64-bit integers, in these units.
QUANTITY_SCALE = 10**6
_MAX_SCALED_QUANTITY = 9 * 10**18


def _split_date(text: str) -> tuple[str, str, str] | None:
    """Return the year within its century, and the month and the day in either order."""
    parts = _DATE_PART.findall(_TIME_OR_WEEKDAY.sub("", text[:50].strip().casefold()))
    numbers = [int(digits) for digits, _ in parts if digits]
    months = [_MONTHS.get(word[:4]) or _MONTHS.get(word[:3]) for _, word in parts if word]
    if len(parts) != 3 or len(months) > 1 or None in months:
        return None
    year = numbers.pop(0 if numbers[0] > 31 else -1)
    month, day = *filter(None, months), *numbers
    is_valid = max(month, day) <= 31 and (year < 100 or 1000 <= year < 2200)
    return (f"{year % 100:02}", f"{month:02}", f"{day:02}") if is_valid else None


def parse_date(text: str) -> str | None:
    """Return a date as six digits, or None if `text` is not one.

    The digits are the year within its century, the month and the day. Where the day could be a
    month, the lower number comes first, so that 03/04/2020 needs no guess about its order.
    """
    if iso_date := _ISO_DATE.match(text):
        year, month, day = iso_date.groups()
    elif (parts := _split_date(text)) is not None:
        year, month, day = parts
    else:
        return None
    if day < month:
        month, day = day, month
    return year + month + day if "01" <= month <= "12" and day <= "31" else None


def parse_quantity(text: str) -> float | None:
    """Return the number in `text`, with any currency, grouping and decimal mark; or else None."""
    if _PLAIN_NUMBER.fullmatch(text):
        return float(text)
    if not (parts := _QUANTITY.fullmatch(text.strip())):
        return None
    digits = re.sub(r"['’\s]", "", parts["digits"]).rstrip(".,")
    # The last mark is the decimal one, unless it repeats or is a lone comma before three digits.
    mark = digits[max(digits.rfind("."), digits.rfind(","))]
    has_fraction = (
        mark in ".," and digits.count(mark) == 1 and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits)
    )
    whole, fraction = digits.rsplit(mark, 1) if has_fraction else (digits, "")
    number = float(f"0{re.sub('[.,]', '', whole)}.{fraction}{parts['exponent'] or ''}")
    return -number if set(parts["prefix"]) & set("-−(") else number


def format_quantity(text: str) -> str:
    """Return the number in `text` as an integer in `QUANTITY_SCALE` units; "" if there is none."""
    if (number := parse_quantity(text)) is None:
        return ""
    return str(
        max(-_MAX_SCALED_QUANTITY, min(round(number * QUANTITY_SCALE), _MAX_SCALED_QUANTITY))
    )

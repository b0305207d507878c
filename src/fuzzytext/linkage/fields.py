"""What each field holds, and the normalized values that the core compares."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from fuzzytext._arrays.strings import PackedStrings, pack_strings
from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext._io.records import register_record
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.linkage.values import format_quantity, parse_date, parse_quantity
from fuzzytext.matcher.normalization import normalize_names

NATIVE_KINDS = frozendict(
    text=_core.FieldKind.TEXT,
    name=_core.FieldKind.NAME,
    code=_core.FieldKind.CODE,
    date=_core.FieldKind.CODE,
    quantity=_core.FieldKind.QUANTITY,
)
# Normalized values that stand for a missing one.
PLACEHOLDERS = ("na", "nan", "null", "none", "unknown")
# A field is profiled on this many rows of each table.
PROFILE_ROW_COUNT = 200
# A field has a kind if this fraction of a sample of its values has.
KIND_SAMPLE_SIZE = 80
MIN_KIND_FRACTION = 0.8
# Numbers are quantities rather than codes if this fraction has a decimal part or a currency.
MIN_DECIMAL_FRACTION = 0.3
# Values are codes if digits are this fraction of their letters and digits.
MIN_DIGIT_FRACTION = 0.6


# The entropy of a field whose sample has no repeats.
MAX_ENTROPY = math.log(math.comb(PROFILE_ROW_COUNT, 2))
# A field that could be a row id has at least this entropy.
MIN_UNIQUE_ENTROPY = 6.5
# From this many fields of up to this mean length on, the fields can confirm each other.
MIN_CONFIRMING_COUNT, MAX_CONFIRMING_LENGTH = 3, 150
# A field with a lower entropy, such as a gender or a nearly constant country, confirms nothing.
MIN_CONFIRMING_ENTROPY = 1.2
_NON_WORD = re.compile(r"\W")
_CODE_TOKEN = re.compile(r"(?=\S*\d)\S+")
# These are as likely version numbers or sort codes as dates.
_SHORT_NUMBERS = re.compile(r"\d\d?([.-])\d\d?\1\d\d?")
_EARLY_DIGIT = re.compile(r"\D{0,11}\d")
_QUANTITY_MARK = re.compile(r"^[^.]*\.\d+\D*$|,\d\d?\D*$|[$€£¥₹]")


@register_record
class Field(NamedTuple):
    query_column: Hashable
    choice_column: Hashable
    kind: str
    mean_length: float
    entropy: float
    # Whether the values are nearly all distinct, and are codes, dates or single tokens with digits.
    is_unique_code: bool


def _can_confirm(field: Field) -> bool:
    """Prose repeats the other fields, and a quantity agrees only by degree."""
    return (
        field.kind != "quantity"
        and field.mean_length <= MAX_CONFIRMING_LENGTH
        and field.entropy >= MIN_CONFIRMING_ENTROPY
    )


def can_cross_check(fields: Sequence[Field]) -> bool:
    return sum(map(_can_confirm, fields)) >= MIN_CONFIRMING_COUNT


def list_comparison_kinds(fields: Sequence[Field]) -> list[str]:
    """Return each field's kind, or "name" for text that decides a match almost by itself."""
    has_names = not can_cross_check(fields)
    return [
        "name" if has_names and field.kind == "text" and _can_confirm(field) else field.kind
        for field in fields
    ]


def is_blank(value: str) -> bool:
    """Return whether a value has no letter or digit, or is one of `PLACEHOLDERS`."""
    folded = _NON_WORD.sub("", value[:30]).casefold()
    return not folded or folded in PLACEHOLDERS


def _sample_values(column: Texts) -> list[str]:
    """Return evenly spaced values that have a letter or digit, even from a mostly empty column."""
    values: list[str] = []
    for row_count in (PROFILE_ROW_COUNT, 50 * PROFILE_ROW_COUNT):
        rows = np.arange(0, len(column), 1 + len(column) // row_count)
        values = [value for value in column.take(rows).take_prefixes(1000) if not is_blank(value)]
        if 10 * len(values) >= len(rows):
            break
    return values[:PROFILE_ROW_COUNT]


def _infer_kind(values: list[str]) -> str:
    def has_fraction(predicate: Callable[[str], object], fraction: float) -> bool:
        sample = values[:: 1 + len(values) // KIND_SAMPLE_SIZE]
        return sum(bool(predicate(value)) for value in sample) >= fraction * len(sample)

    def is_numeric(value: str) -> bool:
        digit_count = sum(map(str.isdecimal, value[:40]))
        return digit_count >= MIN_DIGIT_FRACTION * sum(map(str.isalnum, value[:40])) > 0

    if not values or not has_fraction(_EARLY_DIGIT.match, MIN_KIND_FRACTION):
        return "text"
    if has_fraction(
        lambda value: parse_date(value) and not _SHORT_NUMBERS.fullmatch(value), MIN_KIND_FRACTION
    ):
        return "date"
    if has_fraction(lambda value: parse_quantity(value) is not None, MIN_KIND_FRACTION) and (
        has_fraction(_QUANTITY_MARK.search, MIN_DECIMAL_FRACTION)
    ):
        return "quantity"
    return "code" if has_fraction(is_numeric, MIN_KIND_FRACTION) else "text"


def _estimate_entropy(sample: list[str]) -> float:
    """Return minus the log of the probability that two rows have one value, in nats.

    A sample without repeats gives a lower bound, which a small sample makes too low to be of use.
    """
    pair_count = math.comb(len(sample), 2)
    equal_count = sum(math.comb(count, 2) for count in Counter(sample).values())
    return math.log((pair_count + 1) / equal_count) if equal_count else MAX_ENTROPY


def profile_field(query_column: Hashable, choice_column: Hashable, columns: list[Texts]) -> Field:
    """Describe a field from its column in each table."""
    samples = [sample for sample in map(_sample_values, columns) if sample]
    values = [value for sample in samples for value in sample]
    kind = _infer_kind(values)
    entropy = max(map(_estimate_entropy, samples), default=0.0)
    is_code = kind in ("code", "date") or all(_CODE_TOKEN.fullmatch(value) for value in values)
    mean_length = sum(map(len, values)) / max(len(values), 1)
    return Field(
        query_column,
        choice_column,
        kind,
        mean_length,
        entropy,
        is_code and kind != "quantity" and entropy >= MIN_UNIQUE_ENTROPY,
    )


def _normalize_column(column: Texts, kind: str, context: ExecutionContext) -> PackedStrings:
    if kind == "quantity":
        return pack_strings(list(map(cache(format_quantity), column)))
    if kind == "date":
        column = read_texts(list(map(cache(lambda text: parse_date(text) or text), column)))
    return normalize_names(column, context)


def normalize_columns(
    columns: Sequence[Texts], fields: Sequence[Field], context: ExecutionContext
) -> list[PackedStrings]:
    return [
        _normalize_column(column, field.kind, context)
        for column, field in zip(columns, fields, strict=True)
    ]


def interleave_columns(
    columns: Sequence[PackedStrings], context: ExecutionContext
) -> PackedStrings:
    """Return the normalized value of each field of each record, record by record."""
    # A table of one field may really hold the name "Na" or "None".
    return _core.interleave_fields(columns, PLACEHOLDERS if len(columns) > 1 else (), context)

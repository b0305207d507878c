"""Prefix features: a title, subject line or first sentence often states the topic of a text."""

from fuzzytext._arrays.texts import Texts

PREFIX_LENGTH = 120
# The weight of the prefix's unit-length row, relative to that of the whole text.
PREFIX_WEIGHT = 0.45


def take_prefixes(texts: Texts) -> Texts:
    return texts.take_prefixes(PREFIX_LENGTH)

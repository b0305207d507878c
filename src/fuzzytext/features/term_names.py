"""Conversion of packed terms to feature names."""

from fuzzytext._arrays.strings import PackedStrings, unpack_bytes, unpack_strings


def decode_terms(terms: PackedStrings, analyzer: str) -> list[str]:
    """Return `terms` as strings. Under the "byte" analyzer, partial characters are escaped."""
    if analyzer != "byte":
        return unpack_strings(terms)
    escaped = (term.replace(b"\\", b"\\\\") for term in unpack_bytes(terms))
    return [term.decode("utf-8", "backslashreplace") for term in escaped]

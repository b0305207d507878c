"""The choices of a fitted matcher, which are copied only to be pickled or saved."""

from typing import Any, Self

from fuzzytext._arrays.strings import PackedStrings, pack_strings, unpack_strings
from fuzzytext._arrays.texts import Texts, read_texts


class StoredTexts:
    def __init__(self, texts: Texts) -> None:
        self.texts = texts

    @classmethod
    def from_packed(cls, strings: PackedStrings) -> Self:
        return cls(read_texts(unpack_strings(strings)))

    def to_packed(self) -> PackedStrings:
        return pack_strings(self.texts)

    def __reduce__(self) -> tuple[Any, tuple[PackedStrings]]:
        return self.from_packed, (self.to_packed(),)

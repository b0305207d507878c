"""Write the scanner's Unicode tables as C++. The build runs this.

The data come from the pinned `unicodedata2` and `regex` packages, not from the interpreter, so that
tokenization is identical under every Python version. Usage: make_unicode_tables.py OUTPUT
"""

import sys
from pathlib import Path

import regex
import unicodedata2 as ucd
from regex import _regex

BLOCK_BITS = 7
UNCHANGED = 255
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)

IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\p{Tai_Le}\p{New_Tai_Lue}\p{Tai_Tham}\p{Tai_Viet}\u3006\u3031-\u3035\u3099\u309a\u30fc]"
)
# Optional diacritics only: Indic and Thai vowel signs and kana voicing marks change the word.
ACCENT = regex.compile(
    r"(?V1)[[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05c7\u064b-\u065f\u0670]&&\p{M}]"
)
PLAIN_LETTERS = str.maketrans(
    dict(zip("øłđðħŧıØŁĐÐĦŦ", "olddhtiOLDDHT", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th", "Æ": "AE", "Œ": "OE", "Þ": "TH"}
    # Arabic and Persian keyboards give the same two letters different code points.
    | {"\u064a": "\u06cc", "\u0649": "\u06cc", "\u0643": "\u06a9"}
)
# Mapped to spaces. NFKC would append "tm" to a name, and a zero-width space would be dropped.
SEPARATORS = "\u200b\u2120\u2122"
ARABIC_TATWEEL = "\u0640"
IOTA_SUBSCRIPT = "\u0345"


def fold_case(text: str) -> str:
    flags = regex.FULLCASE | regex.IGNORECASE | regex.UNICODE
    return _regex.fold_case(flags, text).replace("I", "i")


def expand_character(char: str, lowercase: bool, strip_accents: bool) -> str:
    """Return the folded, fully decomposed form of `char`."""
    if char in SEPARATORS:
        return " "
    if ord(char) in HANGUL_SYLLABLES:
        return char
    text = ucd.normalize("NFKD", char)
    if lowercase and text.endswith(IOTA_SUBSCRIPT):
        # This mark folds to a letter, so the scanner folds it after canonical reordering.
        prefix = "".join(expand_character(c, lowercase, strip_accents) for c in text[:-1])
        return prefix + IOTA_SUBSCRIPT
    if lowercase:
        text = ucd.normalize("NFKD", fold_case(text))
    if strip_accents:
        text = ACCENT.sub("", text).translate(PLAIN_LETTERS)
    return IGNORABLE.sub("", text).replace(ARABIC_TATWEEL, "")


def classify_character(char: str) -> str:
    if char.isspace():
        return "space"
    if char in "'\u2019":
        return "apostrophe"
    if char == "_":
        return "underscore"
    return {"L": "letter", "M": "mark", "N": "digit"}.get(ucd.category(char)[0], "symbol")


def find_compositions(characters: list[str]) -> list[tuple[int, int, int]]:
    pairs = []
    for char in characters:
        components = ucd.decomposition(char).split()
        is_pair = (
            len(components) == 2 and components[0][0] != "<" and ord(char) not in HANGUL_SYLLABLES
        )
        if is_pair and ucd.normalize("NFC", char) == char:
            pairs.append((int(components[0], 16), int(components[1], 16), ord(char)))
    return sorted(pairs)


def format_initializer(values) -> str:
    return "{" + ",".join(map(str, values)) + "}"


def list_assigned_characters() -> list[str]:
    return [
        char
        for char in map(chr, range(0x110000))
        if ucd.category(char) not in ("Cn", "Co", "Cs") or IGNORABLE.match(char)
    ]


def build_records(
    characters: list[str], pairs: list[tuple[int, int, int]]
) -> tuple[list[str], list[int], list[int]]:
    """Return the distinct records, each code point's record index, and the expansion pool."""
    composes_backward = {second for _, second, _ in pairs}
    composes_backward |= {*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)}

    expansion_pool: list[int] = []
    offsets: dict[str, int] = {}

    def intern_expansion(char: str, text: str) -> str:
        if text == char:
            return format_initializer([0, UNCHANGED])
        if text not in offsets:
            offsets[text] = len(expansion_pool)
            expansion_pool.extend(map(ord, text))
        return format_initializer([offsets[text], len(text)])

    def format_record(char: str) -> str:
        char_class = classify_character(char)
        unspaced = bool(UNSPACED.match(char))
        if unspaced and ucd.category(char) == "Nl":
            char_class = "letter"
        expansions = [
            intern_expansion(char, expand_character(char, lower, strip))
            for strip in (0, 1)
            for lower in (0, 1)
        ]
        flags = [unspaced and char_class in ("letter", "mark"), ord(char) in composes_backward]
        return format_initializer(
            [
                f"CharClass::{char_class}",
                ucd.combining(char),
                *map(int, flags),
                format_initializer(expansions),
            ]
        )

    records = {format_record("\ue000"): 0}
    record_indices = [0] * 0x110000
    for char in characters:
        record_indices[ord(char)] = records.setdefault(format_record(char), len(records))
    return list(records), record_indices, expansion_pool


def write_tables(output_path: Path) -> None:
    characters = list_assigned_characters()
    pairs = find_compositions(characters)
    records, record_indices, expansion_pool = build_records(characters, pairs)

    # A two-stage table: identical blocks of code points are stored once.
    block_size = 1 << BLOCK_BITS
    blocks: dict[tuple[int, ...], int] = {}
    block_indices = [
        blocks.setdefault(tuple(record_indices[start : start + block_size]), len(blocks))
        for start in range(0, 0x110000, block_size)
    ]
    block_entries = [index for block in blocks for index in block]
    pair_entries = map(format_initializer, pairs)
    output_path.write_text(
        f"// Generated by tools/make_unicode_tables.py from Unicode {ucd.unidata_version}.\n"
        f"static_assert(block_bits == {BLOCK_BITS} && Expansion::unchanged == {UNCHANGED});\n"
        f"const std::uint16_t block_indices[] = {format_initializer(block_indices)};\n"
        f"const std::uint16_t record_indices[] = {format_initializer(block_entries)};\n"
        f"const Properties records[] = {format_initializer(records)};\n"
        f"const char32_t expansions[] = {format_initializer(expansion_pool)};\n"
        f"const Composition compositions[] = {format_initializer(pair_entries)};\n"
    )


if __name__ == "__main__":
    write_tables(Path(sys.argv[1]))

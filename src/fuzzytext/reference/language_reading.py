"""The reading of noisy text for language identification."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from html.entities import name2codepoint
from itertools import groupby
from math import exp
from typing import Any, NamedTuple

from fuzzytext.reference.text import is_letter, is_unspaced, normalize, split_characters, split_runs

ADDRESS = re.compile(
    r"@\w|://|www\.[a-z]|.\.[a-z]{2}/|.\.(com|org|net|edu|gov|info|io)(?![a-z])"
    r"|(\d[a-z]|[a-z](?=\d)).*\d[a-z]|\d(?=[a-z]).*[a-z]\d",
    re.ASCII | re.IGNORECASE,
)
TAG_CONTENT = """(?:="[^<"]*"|='[^<']*'|[^<>])*+"""
TAG = re.compile(
    r"<!--.*?(-->|\Z)|<!\[cdata\["
    rf"|<(script|style)(?![a-z]){TAG_CONTENT}(?<!/)>.*?(</\2>|\Z)"
    rf"|<(?![a-z](?=[^<>]* [^<>]* )[^<>=]*(?<![ /])>)[a-z/!?]{TAG_CONTENT}>"
    rf'|<[a-z/!?](?=.*="){TAG_CONTENT}\Z',
    re.ASCII | re.IGNORECASE | re.DOTALL,
)
LETTER_REFERENCE = re.compile(
    "[a-zA-Z](grave|acute|circ|tilde|uml|ring|caron|cedil)|(?i:szlig|[ao]elig|oslash|eth|thorn|shy)"
)
GREEK_LETTERS = {name: chr(code) for name, code in name2codepoint.items() if 0x3B1 <= code <= 0x3C9}
STATEMENT_SYNTAX = re.compile("[=;{}]|[0-9]:[0-9]")
PLAIN_WORD = re.compile("(?<![^\0- ])[A-Za-z][a-z]+[,.?]?(?![^\0- ])")
DIGIT_LETTER_WORD = re.compile(
    r"(?=.*\d[a-z])(?=(\d?[A-Za-z]){3})([A-Za-z]|[379](?!\d))([a-z]|[23579](?!\d))*[.,!?]*"
)
CODE_SYNTAX = [
    r"[={}]|_(?=[^\W_])|(?<=[A-Za-z])\((?![sS]\))|(?<=[A-Za-z])\[|\[(?=[A-Za-z])|(?<=[)\]]);",
    r"\$(?=[A-Za-z(])|(?<=-)>(?=[A-Za-z])|&(?=&)|\|(?=\|)|:(?=:)|^/(?=[a-z])|/(?=[a-z].*/)",
    r"(?<=[A-Za-z][a-z])\.(?=[a-z][A-Za-z])",
    *[r"\d:\d\d:\d\d"] * 2,  # a timestamp counts twice
]
LOG_LEVEL = re.compile(" (DEBUG|INFO|WARN|ERROR|FATAL)")
NAME_PARTICLE = re.compile("&|al|da|de|del|della|der|des|di|do|dos|du|el|la|le|los|of|the|van|von")
SMALL_CAPITALS = str.maketrans("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡʏᴢ", "abcdefghijklmnopqrstuvwyz")
OPTIONAL_MARK = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]")
SCRIPT_PATTERNS = {
    "latin": re.compile("[\0-\u02af\u1d00-\u1eff\u2c60-\u2c7f\ua720-\ua7ff]"),
    "cyrillic": re.compile("[\u0400-\u052f]"),
    "greek": re.compile("[\u0370-\u03ff\u1f00-\u1fff]"),
    "other": re.compile("[^\0-\u052f\u1d00-\u1fff\u2c60-\u2c7f\ua720-\ua7ff]"),
}


class Reading(NamedTuple):
    words: list[str]
    names: tuple[str, ...] = ()
    code_nats: int = 0
    script_probability: float = 1


def split_prose(prose: str) -> list[str]:
    letter_runs = split_runs(normalize(prose), is_letter, split_unspaced=True)
    return [
        word
        for run in letter_runs
        for word in (split_characters(run) if is_unspaced(run[0]) else [run])
    ]


def split_words(text: str) -> list[str]:
    """Return the words of `text`, without addresses."""
    return split_prose(
        re.sub("[!-~]+", lambda run: " " if ADDRESS.search(run[0]) else run[0], text)
    )


def decode_reference(match: re.Match[str]) -> str:
    name = match[1]
    if number := re.fullmatch("#([0-9]+)|#[xX]([0-9a-fA-F]+)", name):
        code = int(number[1]) if number[1] else int(number[2], 16)
        return chr(code) if 0 < code <= 0x10FFFF else " "
    if LETTER_REFERENCE.fullmatch(name):
        return chr(name2codepoint.get(name, 32))
    return GREEK_LETTERS.get(name.lower(), " ")


def remove_markup(text: str) -> str:
    text = re.sub("[🅐-🅩🅰-🆉]", lambda match: chr(97 + (ord(match[0]) - ord("🅐")) % 32), text)
    text = re.sub(
        r'\\[nrt"\\]|\\u(?!0000)([0-9a-fA-F]{4})',
        lambda match: chr(int(match[1], 16)).replace('"', " ") if match[1] else " ",
        text,
    )
    if re.match(r'[\0- \[\ufeff]*\{[\0- ]*"', text):
        strings = re.findall(r'"([^"]*)(?:"|\Z)([\0- ]*:)?', text)
        text = " ".join(
            value for value, colon in strings if not colon and re.search("[^!-~]", value)
        )
    text = TAG.sub(" ", text)
    if re.search("&[lg]t;", text):
        text = TAG.sub(" ", text.replace("&lt;", "   <").replace("&gt;", ">   "))
    return re.sub("&(#?[A-Za-z0-9]+);", decode_reference, text).replace("\u2060", "")


def count_code_syntax(run: str) -> int:
    count = sum(len(re.findall(pattern, run)) for pattern in CODE_SYNTAX)
    if run[0].islower():
        count += len(re.findall("(?<=..[a-z])[A-Z](?=[a-z])", run))
    return min(count, 2)


def has_accent(word: str) -> bool:
    return any(char >= "ß" and is_letter(char) for char in word)


def separate_names(prose: str) -> tuple[str, str]:
    """Return `prose` without its proper names, and those names."""
    words = re.findall("[^\0- ]+", prose)
    kinds = "".join(
        "N" if "A" <= word[0] <= "Z" else "p" if NAME_PARTICLE.fullmatch(word) else "w"
        for word in words
    )
    if len(words) > 1 and kinds[0] == "N" and (kinds[1] != "N" or has_accent(words[0])):
        kinds = "w" + kinds[1:]
    kinds = re.sub("(?<=N)p+(?=N)", lambda match: "N" * len(match[0]), kinds)
    names = [word for word, kind in zip(words, kinds, strict=True) if kind == "N"]
    others = [word for word, kind in zip(words, kinds, strict=True) if kind != "N"]
    if any(len(word) > 1 and ("a" <= word[0] <= "z" or has_accent(word)) for word in others):
        return " ".join(others), " ".join(names)
    return prose, ""


def get_scripts(word: str) -> set[str]:
    return {script for script, pattern in SCRIPT_PATTERNS.items() if pattern.search(word)}


class NoisyTextReader:
    def __init__(
        self, rules: Mapping[str, Any], is_listed: Callable[[str], bool], selects_script: bool
    ) -> None:
        self.rules, self.is_listed, self.selects_script = rules, is_listed, selects_script

    def read(self, text: str) -> Reading:
        prose, code_count = "", 0
        without_markup = remove_markup(text)
        is_statement = without_markup.endswith(tuple(";:,("))
        parts = re.split("([!-~]+)", without_markup)
        for i, run in enumerate(parts):
            if i % 2 == 0:
                prose += run
            elif DIGIT_LETTER_WORD.fullmatch(run):
                prose += f" {re.sub(r'\d', 'ʿ', run)} "
            elif ADDRESS.search(run) or re.search("%[C-F][A-Za-z0-9]%", run):
                prose += " "
            else:
                prose += run
                if count := count_code_syntax(run):
                    is_statement |= bool(STATEMENT_SYNTAX.search(run))
                    code_count += count + bool(LOG_LEVEL.match("".join(parts[i + 1 : i + 3])))
        if not is_statement:
            code_count = max(0, code_count - len(PLAIN_WORD.findall(without_markup)) // 2)
        capital_count, names = len(re.findall(" [A-Z]", text)), ""
        if capital_count >= 2 and text.count(" ") < min(14, 3 * capital_count):
            prose, names = separate_names(prose)

        words = split_prose(prose)
        has_ascii = bool(re.search("[a-z]", "".join(words)))
        words = self.repair_words(words, has_ascii)
        reading = Reading(words, tuple(split_prose(names)), 8 * code_count)
        if self.selects_script and (has_ascii or code_count or reading.names):
            reading = self.select_script(reading)
        ids = ["" if "\u3040" <= word[0] <= "\u30ff" else word for word in reading.words]
        words = [
            word
            for i, word in enumerate(reading.words)
            if not (i > 0 and ids[i] == ids[i - 1])
            and not (i > 2 and ids[i - 1 : i + 1] == ids[i - 3 : i - 1])
        ]
        if re.match("[\0- \ufeff]*<", text):
            return reading._replace(words=words, code_nats=-8 * len(words))
        return reading._replace(words=words, code_nats=reading.code_nats - 3 * len(words[24:]))

    def repair_words(self, words: list[str], has_ascii: bool) -> list[str]:
        if re.search("[\u1d00-\u1d3f]", "".join(words)):
            words = [word.translate(SMALL_CAPITALS) for word in words]
        marked = list(filter(OPTIONAL_MARK.search, words))
        if 3 * sum(map(self.is_listed, marked)) < len(marked):
            words = [OPTIONAL_MARK.sub("", word) or word for word in words]
        if has_ascii:
            words = [part for word in self.fold_words(words) for part in self.split_attached(word)]
        return list(map(self.shorten_word, words))

    def fold_word(self, word: str, script: str) -> str | None:
        pairs = reversed(self.rules["confusables"])
        targets = {source: target for source, target in pairs if script in get_scripts(target)}
        folded = "".join(
            char if get_scripts(char) <= {script} else targets.get(char, " ") for char in word
        )
        return None if " " in folded else folded

    def fold_words(self, words: list[str]) -> list[str]:
        suspects = [
            word for word in words if get_scripts(word) > {"latin"} and not self.is_listed(word)
        ]
        votes = Counter[str]()
        for word in suspects:
            for script in get_scripts(word) - {"other"}:
                if folded := self.fold_word(word, script):
                    votes[script] += 1 + self.is_listed(folded)
        if not votes:
            return words
        for script in votes:
            other_script = "cyrillic" if script == "latin" else "latin"
            votes[script] += sum(
                get_scripts(word) == {script} and not self.fold_word(word, other_script)
                for word in words
            )
        target = max(SCRIPT_PATTERNS, key=votes.__getitem__)
        return [
            folded
            if (folded := self.fold_word(word, target))
            and (word in suspects or self.is_listed(folded))
            else word
            for word in words
        ]

    def split_attached(self, word: str) -> list[str]:
        if get_scripts(word) != {"latin", "other"} or self.is_listed(word):
            return [word]
        parts = [""]
        for char in word:
            if len(get_scripts("".join(filter(is_letter, parts[-1] + char)))) > 1:
                parts.append("")
            parts[-1] += char
        return parts

    def shorten_word(self, word: str) -> str:
        if re.fullmatch(r"(([a-z])(?!\2)[a-z])\1{2,}\2?", word):
            return word[:4]
        min_length = 4 if self.is_listed(word) else 3
        if not re.search(rf"([\0-\u07ff])\1{{{min_length - 1}}}", word):
            return word
        single, double = (re.sub(r"(.)\1{2,}", r"\1" * length, word) for length in (1, 2))
        return word if len(single) == 1 else single if self.is_listed(single) else double

    def select_script(self, reading: Reading) -> Reading:
        """Keep the Latin or the other words, whichever cost more to explain as embedded."""

        def get_side(word: str) -> str | None:
            scripts = get_scripts(word)
            if not scripts or scripts > {"latin"} or re.fullmatch("[\u0370-\u03ff]", word):
                return None
            return "latin" if scripts == {"latin"} else "other"

        costs = Counter[str | None]()
        for side, run in groupby(filter(get_side, reading.words), get_side):
            costs[side] += (0 if costs else 30) + (40 if side == "other" else 0)
            length = 0.0
            for word in run:
                length += (size := 0.5 if is_unspaced(word[0]) else 1)
                if side == "other":
                    costs[side] += int(size * (24 if length > 4 else 10))
                elif word in self.rules["function_words"]:
                    costs[side] += 35
                else:
                    costs[side] += 24 if length > 6 else 6
        is_latin = costs["latin"] > costs["other"] or not costs
        if len(costs) == 2:
            embedded_side = "other" if is_latin else "latin"
            reading = reading._replace(
                words=[word for word in reading.words if get_side(word) != embedded_side],
                script_probability=1 / (1 + exp(-abs(costs["latin"] - costs["other"]) / 10)),
            )
        return reading if is_latin else reading._replace(names=(), code_nats=0)

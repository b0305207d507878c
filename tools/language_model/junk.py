"""Lexicons of text in no language: source code and logs, mojibake, and isolated symbols."""

import re
import string
from importlib.metadata import files

from fuzzytext.language.training import Lexicon, count_words

from .lexicons import TUNING_SAMPLE_COUNT
from .sources import (
    CONTEXT,
    make_uniform_frequencies,
    mix_frequencies,
    normalize_counts,
    select_frequent_words,
)

CODE_PACKAGES = {"pybind11": (".h", ".cmake"), "Cython": (".c", ".pyx"), "Pygments": (".py",)}
CODE_LINE = re.compile(r"\s*[^\s#/*].*([;{(,:)]$| = )")
STRING_OR_COMMENT = re.compile(r"""(["']).*\1|//.*|/\*.*|# .*""")
# Model-written, like the two lists below: keywords and log terms that those packages lack.
CODE_WORDS = """
var let const function typeof undefined null nil func fn mut impl pub async await export require
console elif fi esac done echo sudo grep chmod mkdir rm cd ls npm pip git apt docker foreach println
printf public private static void final extends implements throws package select insert varchar
div span href px rgba info warn warning error debug fatal trace notice exception traceback failed
kernel sshd systemd daemon localhost pid uid tcp udp http ssh ip dhcp usb cpu src dst usr bin lib
tmp dev stdout stderr thread session timeout socket connection port node config status args params
"""
UNITS = """
kg mg km cm mm ml dl kw kwh mah hz khz mhz ghz kb mb gb tb oz lb lbs ft rpm psi dpi pcs qty
xs xl xxl xxxl usd eur gbp nan null
"""
LAUGHTER = "ha haha hah ahah aha hehe heh hihi hoho jaja jeje xd xdd lol lmao hm hmm kk ww ツ"
# The fraction of English in code and logs, which keeps their messages from outweighing the syntax.
CODE_ENGLISH_FRACTION = 0.2
# Function words are rarer there, and so mark prose that is about code.
MAX_CODE_ENGLISH_FREQUENCY = 5e-4

LEGACY_ENCODINGS = {
    "ru": "cp1251 koi8-r cp866",
    "uk": "cp1251",
    "bg": "cp1251",
    "el": "cp1253",
    "he": "cp1255",
    "ar": "cp1256",
    "fa": "cp1256",
    "th": "cp874",
    "zh": "gbk",
    "zh-Hant": "big5",
    "ja": "shift_jis euc-jp",
    "ko": "euc-kr",
    "hi": "",
    "bn": "",
    "ta": "",
    "ka": "",
    "hy": "",
    "am": "",
}
WESTERN_DECODINGS = ("cp1252", "cp1252", "latin-1", "mac-roman", "cp437", "cp1250")
MOJIBAKE_LINE_COUNT = 400


def make_junk_lexicon(frequencies, loanwords=frozenset(), capacity_weight=0.3):
    return Lexicon(frequencies, loanwords, capacity_weight, 0, 0.3, TUNING_SAMPLE_COUNT)


def make_code_lexicon(english):
    package_frequencies = []
    for package, suffixes in CODE_PACKAGES.items():
        paths = sorted(path for path in files(package) if path.suffix in suffixes)
        lines = {line for path in paths for line in path.read_text("utf-8").splitlines()}
        code = [STRING_OR_COMMENT.sub("", line) for line in sorted(lines) if CODE_LINE.match(line)]
        # Flattened, so that the identifiers of one package do not dominate.
        counts = {word: count**0.7 for word, count in count_words(code, CONTEXT).items()}
        package_frequencies.append((normalize_counts(counts), 0.4 / len(CODE_PACKAGES)))
    common_english = {
        word: min(frequency, MAX_CODE_ENGLISH_FREQUENCY)
        for word, frequency in select_frequent_words(english, 10_000).items()
    }
    frequencies = mix_frequencies(
        *package_frequencies,
        (make_uniform_frequencies(CODE_WORDS.split()), 0.15),
        (common_english, CODE_ENGLISH_FRACTION),
    )
    return make_junk_lexicon(frequencies, common_english.keys())


def make_symbol_lexicon():
    """Return the lexicon of single letters, units and laughter."""
    words = [*string.ascii_lowercase, *UNITS.split(), *LAUGHTER.split()]
    return Lexicon(make_uniform_frequencies(words), capacity_weight=0.3, unseen_word_rate=1e-4)


def count_misdecoded_words(lines, encoding, decoding):
    """Return the frequencies of the words in `lines` after decoding them with the wrong codec."""
    texts = [line.encode(encoding, "ignore").decode(decoding, "replace") for line in lines]
    return normalize_counts(count_words(texts, CONTEXT))


def make_mojibake_lexicons(sources):
    """Return a lexicon each for UTF-8 and legacy bytes read as Latin, and for other scripts."""
    utf8_samples, legacy_samples, other_samples = [], [], []
    for language, encodings in LEGACY_ENCODINGS.items():
        lines = [line for _, kind, lines in sources[language] if kind == "txt" for line in lines]
        lines = lines[:: 1 + len(lines) // MOJIBAKE_LINE_COUNT]
        lines = [re.sub("[A-Za-z]+", "", line) for line in lines]
        for decoding in WESTERN_DECODINGS:
            utf8_samples.append(count_misdecoded_words(lines, "utf-8", decoding))
            legacy_samples += [
                count_misdecoded_words(lines, encoding, decoding) for encoding in encodings.split()
            ]
        for decoding in dict.fromkeys([*encodings.split(), "cp1251"]):
            other_samples += [
                count_misdecoded_words(lines, encoding, decoding)
                for encoding in ("utf-8", *encodings.split())
                if encoding != decoding
            ]
    return [
        make_junk_lexicon(mix_frequencies(*((sample, 0.7 / len(samples)) for sample in samples)))
        for samples in (utf8_samples, legacy_samples, other_samples)
    ]


def make_junk_lexicons(lexicons, sources):
    """Return the lexicons by class name. The scorer requires that code is the first."""
    utf8, legacy, other = make_mojibake_lexicons(sources)
    return {
        "code": make_code_lexicon(lexicons["en"].frequencies),
        "symbols": make_symbol_lexicon(),
        "UTF-8 mojibake": utf8,
        "legacy mojibake": legacy,
        "non-Latin mojibake": other,
    }

"""Texts as crawls, chats and catalogues hold them, as (texts, labels). All are seeded."""

import gettext
import html
import json
import random
import re
import sysconfig
from itertools import product
from pathlib import Path

from . import written_language_samples as written

LOCALE_DIRECTORY = Path("/usr/share/locale")
NON_LATIN_LOCALES = ("ar", "bg", "el", "he", "ja", "ko", "ru", "th", "uk", "zh_CN")
LATIN_LOOKALIKES, CYRILLIC_LOOKALIKES = "aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ"
LEGACY_ENCODINGS = {
    "ru": "cp1251",
    "el": "cp1253",
    "he": "cp1255",
    "ar": "cp1256",
    "zh": "gbk",
    "ja": "shift_jis",
    "ko": "euc-kr",
}
PAGE_START = """<!DOCTYPE html><html><head><meta name="robots" content="index, follow">
<style>.nav > li { display: inline-block; text-decoration: none }</style>
<script>if (window.width < 600) { showMenu("the small menu for the phone"); }</script></head>
<body><!-- start of the main content -->"""
MENU_ITEM = '<li class="menu-item has-children"><a href="/about/our-team" target="_blank"></a></li>'


def sample_pairs(pairs, count):
    """Return (texts, labels) of up to `count` of the (text, label) `pairs`."""
    pairs = list(pairs)
    pairs = random.Random(0).sample(pairs, min(count, len(pairs)))
    return [text for text, _ in pairs], [label for _, label in pairs]


def wrap_in_pages(texts, labels):
    """Every tenth page is long enough to be sampled, and every third uses numeric references."""
    pages = []
    for i, text in enumerate(map(html.escape, texts)):
        body = text.encode("ascii", "xmlcharrefreplace").decode() if i % 3 == 0 else text
        pages.append(
            f"{PAGE_START}{MENU_ITEM * (10 if i % 10 else 600)}<p>{body}</p></body></html>"
        )
    return pages, labels


def wrap_in_json(texts, labels):
    records = (
        {"event": "comment", "author": {"role": "customer", "verified": True}, "content": text}
        for text in texts
    )
    return [json.dumps(record, ensure_ascii=i % 2) for i, record in enumerate(records)], labels


def swap_homoglyphs(texts, labels):
    """Swap every Latin letter that has a Cyrillic look-alike, or the reverse."""
    to_cyrillic = str.maketrans(LATIN_LOOKALIKES, CYRILLIC_LOOKALIKES)
    to_latin = str.maketrans(CYRILLIC_LOOKALIKES, LATIN_LOOKALIKES)
    return [
        text.translate(to_latin if re.search("[а-я]", text) else to_cyrillic) for text in texts
    ], labels


def elongate_words(texts, labels):
    """Keep four words, stretch a vowel in two of them, and repeat the last."""
    results = []
    for text in texts:
        words = text.lower().split()[:4]
        words[::2] = [re.sub("([aeiouаеиоا])", r"\1" * 5, word, count=1) for word in words[::2]]
        results.append(" ".join(words + words[-1:] * 6))
    return results, labels


def add_hebrew_points(texts, labels):
    rng = random.Random(0)
    points = ["", *"\u05b0\u05b4\u05b5\u05b6\u05b7\u05b8\u05b9\u05bc"]
    return [re.sub("[א-ת]", lambda m: m[0] + rng.choice(points), text) for text in texts], labels


def insert_kana_names(texts, labels):
    rng = random.Random(0)
    names = ["ユニクロ", "セブンイレブン", "「となりのトトロ」", "ドン・キホーテ"]
    return [text[:8] + rng.choice(names) + text[8:16] for text in texts], labels


def misdecode_texts(texts, labels):
    """Return the non-Latin texts, encoded as UTF-8 or in a legacy encoding and read as cp1252."""
    return [
        text.encode(encoding, "ignore").decode("cp1252", "replace")
        for text, label in zip(texts, labels, strict=True)
        if label in LEGACY_ENCODINGS
        for encoding in ("utf-8", LEGACY_ENCODINGS[label])
    ]


def read_translations(locale):
    """Return this system's translated interface strings for `locale`, without format directives."""
    strings = set()
    for path in (LOCALE_DIRECTORY / locale).glob("LC_MESSAGES/*.mo"):
        if not path.name.startswith("iso_"):
            with path.open("rb") as file:
                try:
                    catalog = gettext.GNUTranslations(file)._catalog
                except (UnicodeDecodeError, ValueError, IndexError):
                    continue  # a malformed header
            strings |= {text for source, text in catalog.items() if source and text != source}
    return sorted(re.sub(r"%[\d$.]*l*[a-zA-Z]", "", text) for text in strings if len(text) < 200)


def load_interface_strings(count):
    """Return non-Latin strings that have a Latin word and at least four letters of their script."""
    return sample_pairs(
        (
            (text, locale[:2])
            for locale in NON_LATIN_LOCALES
            for text in read_translations(locale)
            if re.search("[A-Za-z]{3}", text) and len(re.findall(r"[^\W\0-\u036f]", text)) >= 4
        ),
        count,
    )


def load_code_lines(count):
    """Return statements of the standard library that have no string or comment."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = {line.strip() for path in paths for line in path.read_text("utf-8").splitlines()}
    statement = re.compile(r"(def|if|for|return|import|from|raise|with) .*[^.,]|[\w.]+( = |\().*")
    code = (line for line in sorted(lines) if statement.fullmatch(line) and len(line) > 20)
    code = (line for line in code if not re.search("[\"'#]|( [a-z]+){5}", line))
    return random.Random(0).sample(list(code), count)


def generate_log_lines():
    pairs = product(written.LOG_PREFIXES, written.split_samples(written.LOG_MESSAGES))
    return [prefix.format(1 + i % 28) + message for i, (prefix, message) in enumerate(pairs)]


def generate_czech_titles(count):
    parts = (written.CZECH_PRODUCTS, written.BRANDS, written.CZECH_ATTRIBUTES)
    titles = (
        title.strip()
        for name, brand, attribute in product(*map(written.split_samples, parts))
        for title in (f"{name} {brand} {attribute}", f"{brand} {name.lower()} {attribute}")
    )
    return sample_pairs(((title, "cs") for title in titles), count)


def generate_english_with_names():
    pairs = product(*map(written.split_samples, (written.NAME_TEMPLATES, written.FOREIGN_NAMES)))
    texts = [template.format(name) for template, name in pairs]
    return texts, ["en"] * len(texts)


def load_romanized_sentences():
    pairs = (
        (text, label)
        for label, samples in written.ROMANIZED.items()
        for text in written.split_samples(samples)
    )
    return sample_pairs(pairs, 1000)

"""Print the accuracy of language identification on noisy text and junk, with the peers'.

A cell is the percentage of texts that are right, then the percentage that are confidently wrong.
Junk has only the second. Confident means a probability of at least 0.5, or a peer's reliable flag.
"""

import numpy as np

from fuzzytext import LanguageIdentifier

from .datasets import corpora, language_samples
from .datasets import noisy_language_samples as noisy
from .support.language_peers import CONFIDENCE_LOADERS, decide_languages
from .support.markdown import print_header, print_row
from .support.options import add_size_argument, create_parser
from .support.peers import UnavailableError, call_peer

CLOSE_LANGUAGES = ("bs", "hr", "ms", "nn", "yue")
FOLD_COUNT = 4


def load_test_sets(count):
    """Return (texts, labels) by title. The label of junk and of unknown languages is None."""
    sentences = corpora.load_language_texts()
    flores = corpora.load_language_texts("sentence", "langid-flores")

    def select_texts(languages, corpus=sentences):
        pairs = zip(*corpus, strict=True)
        return noisy.sample_pairs((pair for pair in pairs if pair[1] in languages), count)

    def label_as_junk(texts):
        return texts, [None] * len(texts)

    major = select_texts(language_samples.MAJOR_LANGUAGES.split())
    alphabetic = select_texts(["bg", "de", "en", "es", "fr", "it", "nl", "pl", "pt", "ru", "uk"])
    test_sets = {
        "Romanized, model-written": noisy.load_romanized_sentences(),
        "Romanized Arabic, FLORES": select_texts(["ar-Latn"], flores),
        "Sentences in HTML pages": noisy.wrap_in_pages(*major),
        "Sentences in JSON": noisy.wrap_in_json(*major),
        "Homoglyphs, all swapped": noisy.swap_homoglyphs(*alphabetic),
        "Non-Latin interface strings with Latin words": noisy.load_interface_strings(count),
        "Czech product titles, generated": noisy.generate_czech_titles(count),
        "Hebrew with random points": noisy.add_hebrew_points(*select_texts(["he"])),
        "Cyrillic Uzbek interface strings": noisy.sample_pairs(
            (
                (text, "uz-Cyrl")
                for text in noisy.read_translations("uz@cyrillic")
                if text.count(" ") > 2
            ),
            count,
        ),
        "Chinese with a kana name": noisy.insert_kana_names(*select_texts(["zh"])),
        "English with foreign names, generated": noisy.generate_english_with_names(),
        "Four words, elongated and repeated": noisy.elongate_words(*alphabetic),
        "Mojibake": label_as_junk(noisy.misdecode_texts(*select_texts(noisy.LEGACY_ENCODINGS))),
        "Lines of Python": label_as_junk(noisy.load_code_lines(count)),
        "Log lines, generated": label_as_junk(noisy.generate_log_lines()),
    }
    for language in CLOSE_LANGUAGES:
        test_sets[f"FLORES `{language}`"] = select_texts([language], flores)
    return {title: test_set for title, test_set in test_sets.items() if test_set[0]}


def format_cell(predicted, is_confident, labels):
    # The peers' codes have no script.
    is_correct = np.array(
        [
            label is not None and code in (label, label.split("-")[0])
            for code, label in zip(predicted, labels, strict=True)
        ]
    )
    is_wrong = np.asarray(is_confident) & ~is_correct & (np.asarray(predicted, object) != "und")
    error_rate = f"{100 * is_wrong.mean():.1f}"
    return error_rate if labels[0] is None else f"{100 * is_correct.mean():.1f} / {error_rate}"


def decide_with(identifier, texts):
    decisions = identifier.decide(texts)
    return decisions.label, decisions.confidence >= 0.5


def print_noisy_accuracy(test_sets, includes_peers):
    text_lists = [texts for texts, _ in test_sets.values()]
    results = {"fuzzytext": [decide_with(LanguageIdentifier(), texts) for texts in text_lists]}
    for peer in CONFIDENCE_LOADERS if includes_peers else ():
        try:
            results[peer] = call_peer(decide_languages, peer, text_lists)
        except UnavailableError as error:
            print(f"{peer}: {error}\n")
    print_header("Right / confidently wrong", *results)
    for i, (title, (_, labels)) in enumerate(test_sets.items()):
        cells = (format_cell(*result[i], labels) for result in results.values())
        print_row(f"{title} ({len(labels)})", *cells)


def print_left_out_confidence(language_count):
    """Fit without each fold of the languages in turn, and test on FLORES."""
    training = language_samples.group_by_label(*corpora.load_language_training(language_count))
    flores = language_samples.group_by_label(
        *corpora.load_language_texts("sentence", "langid-flores")
    )
    languages = sorted(training.keys() & flores.keys())
    rates = {True: [], False: []}
    for fold in range(FOLD_COUNT):
        left_out = languages[fold::FOLD_COUNT]
        pairs = [
            (text, code) for code in languages if code not in left_out for text in training[code]
        ]
        identifier = LanguageIdentifier().fit(*zip(*pairs, strict=True))
        for code in languages:
            rates[code in left_out].append(decide_with(identifier, flores[code])[1].mean())
    print_header(f"FLORES sentences in {len(languages)} languages", "Confident")
    print_row("Language in training", f"{np.mean(rates[False]):.1%}")
    print_row("Language left out", f"{np.mean(rates[True]):.1%}")


def main():
    parser = create_parser(__spec__, __doc__)
    add_size_argument(parser)
    parser.add_argument("--no-peers", action="store_true", help="evaluate only fuzzytext")
    options = parser.parse_args()
    if not corpora.DATA_DIRECTORY:
        parser.error("accuracy needs real text; set FUZZYTEXT_DATA")

    print_noisy_accuracy(load_test_sets(max(1, int(1000 * options.size))), not options.no_peers)
    print()
    print_left_out_confidence(max(2 * FOLD_COUNT, int(80 * options.size)))


if __name__ == "__main__":
    main()

"""Print the accuracy of language identification by length, noise and language, with the peers'.

Accuracy is the mean over languages, in percent. A language that an identifier lacks counts as 0.
"""

import numpy as np

from fuzzytext import LanguageIdentifier, ProfileClassifier

from .datasets import corpora, language_samples
from .support.language_peers import ELDC, PEER_LOADERS, predict_languages
from .support.markdown import print_header, print_row
from .support.options import add_size_argument, create_parser
from .support.peers import UnavailableError, call_peer

SENTENCES, FLORES = "Sentences", "FLORES sentences"
TITLES_BY_KIND = {"sentence": SENTENCES, "word-pair": "Word pairs", "single-word": "Single words"}
UNRESTRICTED, RESTRICTED = "fuzzytext", "fuzzytext, given the languages"
PROFILES = "ProfileClassifier, given the languages"


def load_test_sets(size):
    """Return (texts, labels) by title."""

    def load_fraction(*arguments):
        columns = corpora.load_language_texts(*arguments)
        return [corpora.take_fraction(column, size) for column in columns]

    test_sets = {title: load_fraction(kind) for kind, title in TITLES_BY_KIND.items()}
    for probability in (0.1, 0.2):
        title = f"Sentences, {probability:.0%} of characters corrupted"
        test_sets[title] = language_samples.corrupt_characters(*test_sets[SENTENCES], probability)
    test_sets["Imitation posts"] = language_samples.imitate_posts(*test_sets[SENTENCES])
    test_sets[FLORES] = load_fraction("sentence", "langid-flores")
    return test_sets


def score_predictions(predictions, test_sets):
    """Return accuracies by title and language, given one list of predictions for each test set."""
    scores = {}
    for predicted, (title, (_, labels)) in zip(predictions, test_sets.items(), strict=True):
        is_correct = np.asarray(predicted, object) == np.asarray(labels, object)
        groups = language_samples.group_by_label(is_correct, labels)
        scores[title] = {language: 100 * np.mean(group) for language, group in groups.items()}
    return scores


def fit_profiles(languages):
    pairs = zip(*corpora.load_language_training(254), strict=True)
    texts, labels = zip(*(pair for pair in pairs if pair[1] in languages), strict=True)
    return ProfileClassifier().fit(list(texts), list(labels))


def evaluate_identifiers(test_sets, languages, includes_peers):
    """Return accuracies by identifier, title and language, or why an identifier is unavailable."""
    text_lists = [texts for texts, _ in test_sets.values()]
    models = {RESTRICTED: LanguageIdentifier(languages), UNRESTRICTED: LanguageIdentifier()}
    if includes_peers:
        models[PROFILES] = fit_profiles(languages)
    scores = {
        name: score_predictions(map(model.predict, text_lists), test_sets)
        for name, model in models.items()
    }
    for peer in PEER_LOADERS if includes_peers else ():
        try:
            predictions = call_peer(predict_languages, peer, text_lists)
            scores[peer] = score_predictions(predictions, test_sets)
        except UnavailableError as error:
            scores[peer] = str(error)
    return scores


def print_mean_accuracy(scores, title, caption, languages):
    """Print each identifier's mean accuracy over `languages` on the test set `title`."""
    cells = (
        result
        if isinstance(result, str)
        else f"{np.mean([result[title][code] for code in languages if code in result[title]]):.1f}"
        for result in scores.values()
    )
    print_row(f"{caption} ({len(languages)})", *cells)


def print_lingua_accuracy(scores):
    print_header("Accuracy", *scores)
    for title, accuracies in scores[UNRESTRICTED].items():
        if title != FLORES:
            print_mean_accuracy(scores, title, title, accuracies)
    peers = {name: scores[name] for name in PEER_LOADERS if isinstance(scores.get(name), dict)}
    # eldc supports the fewest languages, so the intersection is only meaningful with it.
    if ELDC in peers:
        shared_languages = [
            code
            for code in scores[UNRESTRICTED][SENTENCES]
            if all(result[SENTENCES][code] for result in peers.values())
        ]
        for title in TITLES_BY_KIND.values():
            caption = f"{title}, languages that all support"
            print_mean_accuracy(scores, title, caption, shared_languages)


def print_flores_accuracy(scores):
    scores = {name: result for name, result in scores.items() if name not in (RESTRICTED, PROFILES)}
    languages = list(scores[UNRESTRICTED][FLORES])
    supported = sorted(set(LanguageIdentifier().classes_) & set(languages))
    print_header("Accuracy", *scores)
    print_mean_accuracy(scores, FLORES, FLORES, languages)
    print_mean_accuracy(scores, FLORES, "Languages that fuzzytext supports", supported)


def compute_calibration_error(decisions, labels, bin_count=10):
    """Return the expected calibration error, over confidence bins of equal width."""
    gaps = decisions.confidence - (decisions.label == np.asarray(labels, object))
    bins = np.minimum(decisions.confidence * bin_count, bin_count - 1).astype(int)
    return np.abs(np.bincount(bins, gaps)).sum() / len(gaps)


def compute_span_accuracy(model, mixtures):
    """Return the fraction of characters in `mixtures` that `spans` assigns to their language."""
    correct_count = total_count = 0
    for (first_text, first_language), (second_text, second_language) in mixtures:
        for start, end, language in model.spans(first_text + second_text):
            boundary = min(max(len(first_text), start), end)
            correct_count += (boundary - start) * (language == first_language)
            correct_count += (end - boundary) * (language == second_language)
        total_count += len(first_text) + len(second_text)
    return correct_count / total_count


def print_confidence_measures(test_sets, languages):
    print_header("Measure", RESTRICTED, UNRESTRICTED)
    models = [LanguageIdentifier(subset, min_confidence=0) for subset in (languages, None)]
    for title in TITLES_BY_KIND.values():
        texts, labels = test_sets[title]
        errors = (compute_calibration_error(model.decide(texts), labels) for model in models)
        print_row(f"Calibration error, {title.lower()}", *(f"{error:.3f}" for error in errors))

    models = [LanguageIdentifier(languages), LanguageIdentifier()]
    gibberish = language_samples.generate_gibberish()
    rates = (np.mean(model.predict(gibberish) == "und") for model in models)
    print_row("Gibberish that gets `und`", *(f"{rate:.1%}" for rate in rates))
    mixtures = language_samples.generate_mixtures(*test_sets[SENTENCES])
    rates = (compute_span_accuracy(model, mixtures) for model in models)
    print_row("Characters that `spans` labels correctly", *(f"{rate:.1%}" for rate in rates))


def print_accuracy_by_language(scores_by_title):
    print_header("Language", *scores_by_title)
    columns = scores_by_title.values()
    for code in sorted(set().union(*columns)):
        print_row(code, *(f"{column[code]:.1f}" if code in column else "" for column in columns))


def main():
    parser = create_parser(__spec__, __doc__)
    add_size_argument(parser)
    parser.add_argument("--no-peers", action="store_true", help="evaluate only fuzzytext")
    parser.add_argument("--by-language", action="store_true", help="add a row for each language")
    options = parser.parse_args()
    if not corpora.DATA_DIRECTORY:
        parser.error("accuracy needs real text; set FUZZYTEXT_DATA")

    test_sets = load_test_sets(options.size)
    languages = sorted(set(test_sets[SENTENCES][1]))
    scores = evaluate_identifiers(test_sets, languages, includes_peers=not options.no_peers)
    print_lingua_accuracy(scores)
    print()
    print_flores_accuracy(scores)
    print()
    print_confidence_measures(test_sets, languages)
    if options.by_language:
        print()
        print_accuracy_by_language(scores[UNRESTRICTED])


if __name__ == "__main__":
    main()

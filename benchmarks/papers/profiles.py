"""Cavnar and Trenkle (1994): languages, subjects, and tolerance of noise."""

from sklearn.pipeline import make_pipeline

from fuzzytext import ProfileClassifier, Rocchio, Vectorizer

from ..datasets import corpora
from ..datasets.language_samples import corrupt_characters, group_by_label
from ..support.markdown import print_header, print_row

LANGUAGES = ("en", "es", "de", "it", "fr", "nl", "pt", "pl")
#: The first five are tested. The last two are similar groups that act as distractors.
SUBJECTS = (
    "comp.graphics",
    "sci.crypt",
    "sci.space",
    "rec.autos",
    "comp.os.ms-windows.misc",
    "sci.electronics",
    "comp.windows.x",
)
SHORT_BYTES, SAMPLE_BYTES = 300, 60_000
LANGUAGE_PROFILE_SIZES, SUBJECT_PROFILE_SIZES = (100, 200, 300, 400), (400, 1000, 4000, 8000)
NOISE_LEVELS = (0, 0.05, 0.1, 0.2, 0.3)


def select_classes(corpus, names, class_count=None):
    """Return texts by label for the first `class_count` of `names`, or of synthetic classes."""
    groups = group_by_label(*corpus)
    return {
        name: groups[name]
        for name in (names if corpora.DATA_DIRECTORY else sorted(groups))[
            : class_count or len(names)
        ]
    }


def flatten_groups(groups, select_texts=list):
    pairs = [(text, label) for label, texts in groups.items() for text in select_texts(texts)]
    return [text for text, _ in pairs], [label for _, label in pairs]


def take_sample(texts):
    return corpora.take_bytes(texts, SAMPLE_BYTES)


def select_short_texts(sentences):
    return [text for text in sentences if len(text.encode()) <= SHORT_BYTES]


def build_long_texts(sentences):
    texts = (" ".join(sentences[i : i + 4]) for i in range(0, len(sentences), 4))
    return [text for text in texts if len(text.encode()) > SHORT_BYTES]


def make_classifier(size, skip_top=0):
    return ProfileClassifier(profile_size=size, unit="byte", skip_top=skip_top)


def print_scores(title, scores):
    print_row(title, *(f"{score:.1%}" for score in scores))


def print_language_scores(training_set, test_sets):
    title = f"Languages, by profile length{corpora.SYNTHETIC_NOTE}"
    print_header(title, *map(str, LANGUAGE_PROFILE_SIZES))
    models = [make_classifier(size).fit(*training_set) for size in LANGUAGE_PROFILE_SIZES]
    for title, test_set in test_sets.items():
        scores = (model.score(*test_set) for model in models)
        print_scores(f"{title}, {len(test_set[0]):,} texts", scores)


def print_subject_scores(training_posts, test_set):
    title = f"Subjects of {len(test_set[0]):,} posts, by profile length"
    print_header(title, *map(str, SUBJECT_PROFILE_SIZES))
    sample = flatten_groups(training_posts, take_sample)
    for title, training_set, skip_top in (
        ("60 KB of each subject", sample, 0),
        ("The same, without the top 300 ranks", sample, 300),
        ("All training posts", flatten_groups(training_posts), 0),
    ):
        models = (make_classifier(size, skip_top) for size in SUBJECT_PROFILE_SIZES)
        print_scores(title, (model.fit(*training_set).score(*test_set) for model in models))


def print_noise_scores(title, profile_size, training_set, test_set):
    noisy_sets = [corrupt_characters(*test_set, probability) for probability in NOISE_LEVELS]
    for name, model in (
        (f"profiles of {profile_size:,}", make_classifier(profile_size)),
        ("whole words", make_pipeline(Vectorizer(), Rocchio())),
    ):
        model.fit(*training_set)
        print_scores(f"{title}: {name}", (model.score(*noisy_set) for noisy_set in noisy_sets))


def main():
    flores = select_classes(corpora.load_language_texts(name="langid-flores"), LANGUAGES)
    language_training = flatten_groups(flores, take_sample)
    sentences = select_classes(corpora.load_language_texts(), LANGUAGES)
    language_tests = {
        "Up to 300 bytes": flatten_groups(sentences, select_short_texts),
        "Over 300 bytes": flatten_groups(sentences, build_long_texts),
    }
    print_language_scores(language_training, language_tests)

    training_posts = select_classes(corpora.load_topics("20newsgroups", "train"), SUBJECTS)
    test_posts = select_classes(corpora.load_topics("20newsgroups", "test"), SUBJECTS, 5)
    subject_test = flatten_groups(test_posts)
    print()
    print_subject_scores(training_posts, subject_test)

    print()
    print_header("Characters corrupted", *(f"{probability:.0%}" for probability in NOISE_LEVELS))
    for title, test_set in language_tests.items():
        print_noise_scores(f"Languages, {title.lower()}", 400, language_training, test_set)
    print_noise_scores("Subjects", 4000, flatten_groups(training_posts, take_sample), subject_test)


if __name__ == "__main__":
    main()

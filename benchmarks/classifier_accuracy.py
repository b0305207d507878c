"""Print the test accuracy of the matrix classifiers, on the output of `Vectorizer()`."""

from fuzzytext import LVQ, FuzzyARTMAP, FuzzyKNeighbors, RBFNetwork, Vectorizer

from .datasets import corpora
from .support.markdown import print_header, print_row

MODELS = {
    "RBFNetwork()": RBFNetwork(),
    "LVQ()": LVQ(),
    "FuzzyARTMAP()": FuzzyARTMAP(),
    "FuzzyKNeighbors()": FuzzyKNeighbors(),
    'RBFNetwork(centers="select")': RBFNetwork(centers="select"),
    'RBFNetwork(ridge="local")': RBFNetwork(ridge="local"),
    'RBFNetwork(basis="diagonal")': RBFNetwork(basis="diagonal"),
    'RBFNetwork(basis="low-rank")': RBFNetwork(basis="low-rank"),
}


def evaluate_on_texts(model, train_texts, labels, test_texts, y_true, **vectorizer_options):
    """Vectorize the texts, fit `model`, and return its test accuracy."""
    vectorizer = Vectorizer(**vectorizer_options)
    model.fit(vectorizer.fit_transform(train_texts), labels)
    return model.score(vectorizer.transform(test_texts), y_true)


def main():
    print_header(f"Test accuracy{corpora.SYNTHETIC_NOTE}", *corpora.TOPIC_CORPORA)
    splits = list(map(corpora.load_topic_split, corpora.TOPIC_CORPORA))
    for title, model in MODELS.items():
        print_row(f"`{title}`", *(f"{evaluate_on_texts(model, *split):.3f}" for split in splits))


if __name__ == "__main__":
    main()

"""LSI, concept decomposition and Poisson NMF, compared by fit time and downstream quality."""

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from fuzzytext import LSI, ConceptDecomposition, KMeans, PoissonNMF, RBFNetwork, Vectorizer, top_k

from ..datasets import corpora
from ..support.markdown import print_header, print_row
from ..support.timing import run_timed

CONCEPT_COUNT, RETRIEVED_COUNT = 100, 10
#: Each method's model, which fits on one thread, and the weighting of its input.
METHODS = {
    "No reduction": (None, "ltc"),
    "`LSI`": (LSI(CONCEPT_COUNT, n_jobs=1), "ltc"),
    "`ConceptDecomposition`": (ConceptDecomposition(CONCEPT_COUNT, n_jobs=1), "ltc"),
    "`PoissonNMF`, on counts": (PoissonNMF(CONCEPT_COUNT, n_jobs=1), "nnn"),
    "`PoissonNMF`, on tf-idf": (PoissonNMF(CONCEPT_COUNT, n_jobs=1), "ltc"),
}


def evaluate_method(model, weighting, train_texts, labels, test_texts, y_true):
    vectorizer = Vectorizer(weighting=weighting, min_df=3, max_df=0.5)
    X, queries, seconds = (
        vectorizer.fit_transform(train_texts),
        vectorizer.transform(test_texts),
        "",
    )
    if model is not None:
        seconds = f"{run_timed(model.fit, X)[1]:.2f} s"
        X, queries = model.transform(X), model.transform(queries)
    matches = top_k(queries, X, k=RETRIEVED_COUNT)
    hit_count = np.sum(np.array(labels)[matches.choice] == np.array(y_true)[matches.query])
    scores = (
        hit_count / (RETRIEVED_COUNT * len(y_true)),
        RBFNetwork(metric="cosine", max_centers=512).fit(X, labels).score(queries, y_true),
        normalized_mutual_info_score(labels, KMeans(len(set(labels))).fit_predict(X)),
    )
    return *(f"{score:.3f}" for score in scores), seconds


def main():
    titles = f"Precision at {RETRIEVED_COUNT}", "Accuracy", "NMI", "Fit"
    print_header(f"Corpus{corpora.SYNTHETIC_NOTE}", f"{CONCEPT_COUNT} concepts", *titles)
    for name in corpora.TOPIC_CORPORA:
        for title, method in METHODS.items():
            print_row(name, title, *evaluate_method(*method, *corpora.load_topic_split(name)))


if __name__ == "__main__":
    main()

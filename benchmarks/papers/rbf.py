"""The RBF thesis on multi-label Reuters, with a variant for each of its three open problems."""

from sklearn.metrics import accuracy_score, f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from fuzzytext import RBFNetwork, Vectorizer

from ..datasets import corpora
from ..support.markdown import print_header, print_row

BASIS_COUNT = 512
MODELS = {
    "The thesis's network: threshold 0.5": RBFNetwork(centers=BASIS_COUNT, threshold=0.5),
    "With tuned thresholds, as are the rows below": RBFNetwork(centers=BASIS_COUNT),
    "(a) Clusters selected from 512 nodes": RBFNetwork(centers="select", max_centers=BASIS_COUNT),
    "(a) Clusters selected from 2,048 nodes": RBFNetwork(centers="select"),
    "(b) Local ridges": RBFNetwork(centers=BASIS_COUNT, ridge="local"),
    "(c) Diagonal bases": RBFNetwork(centers=BASIS_COUNT, basis="diagonal"),
    "(c) Low-rank bases": RBFNetwork(centers=BASIS_COUNT, basis="low-rank"),
    "(a), (b) and low-rank, from 512 nodes": RBFNetwork(
        centers="select", max_centers=BASIS_COUNT, ridge="local", basis="low-rank"
    ),
    "`RBFNetwork()`": RBFNetwork(),
    "scikit-learn's `LinearSVC`, untuned": OneVsRestClassifier(LinearSVC(random_state=0)),
}


def main():
    train_texts, labels, test_texts, y_true = corpora.load_reuters_split()
    vectorizer, binarizer = Vectorizer(), MultiLabelBinarizer().fit(labels + y_true)
    X, queries = vectorizer.fit_transform(train_texts), vectorizer.transform(test_texts)
    Y, y_true = binarizer.transform(labels), binarizer.transform(y_true)
    print_header(
        f"Reuters{corpora.SYNTHETIC_NOTE}", "Bases", "Micro-F1", "Macro-F1", "Subset accuracy"
    )
    for title, model in MODELS.items():
        predicted = model.fit(X, Y).predict(queries)
        scores = [
            f1_score(y_true, predicted, average=average, zero_division=0)
            for average in ("micro", "macro")
        ]
        basis_count = f"{model.n_centers_:,}" if isinstance(model, RBFNetwork) else ""
        print_row(
            title,
            basis_count,
            *(f"{score:.3f}" for score in (*scores, accuracy_score(y_true, predicted))),
        )


if __name__ == "__main__":
    main()

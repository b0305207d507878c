"""Print test accuracy on the topic corpora, compared with the same methods in scikit-learn."""

import numpy as np
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MultiLabelBinarizer, normalize

from fuzzytext import KNeighbors, Rocchio, TextClassifier, Vectorizer

from .datasets import corpora
from .support import baselines
from .support.markdown import print_header, print_row


def evaluate_baselines(train_texts, labels, test_texts, y_true):
    vectorizer = baselines.make_tfidf_vectorizer(analyzer=baselines.tokenize_text, min_df=2)
    X, queries = vectorizer.fit_transform(train_texts), vectorizer.transform(test_texts)

    # NearestCentroid is Euclidean, whereas Rocchio compares by cosine.
    classes = np.unique(labels)
    prototypes = normalize((classes[:, None] == labels).astype(np.float32) @ X)
    nearest = classes[(queries @ prototypes.T).argmax(axis=1)]
    yield "scikit-learn: Rocchio, no repulsion", np.mean(nearest == y_true)

    neighbors = KNeighborsClassifier(30, metric="cosine", weights=lambda d: (1 - d) ** 2 + 1e-12)
    yield "scikit-learn: 30 neighbours, cosine²", neighbors.fit(X, labels).score(queries, y_true)

    svm = baselines.make_svm_pipeline(train_texts).fit(train_texts, labels)
    yield "scikit-learn: `LinearSVC`", svm.score(test_texts, y_true)


def evaluate_fuzzytext(train_texts, labels, test_texts, y_true):
    vectorizer = Vectorizer(weighting="lsc", min_df=2)
    X, queries = vectorizer.fit_transform(train_texts), vectorizer.transform(test_texts)
    for name, model in {
        "`Rocchio()`": Rocchio(),
        "`Rocchio(repulsion=0.25)`": Rocchio(repulsion=0.25),
        "`KNeighbors(30)`": KNeighbors(30),
    }.items():
        yield name, model.fit(X, labels).score(queries, y_true)

    classifier = TextClassifier().fit(train_texts, labels)
    yield "`TextClassifier()`", np.mean(classifier.predict(test_texts) == y_true)
    yield "mean confidence", classifier.predict_proba(test_texts).max(axis=1).mean()
    decisions = classifier.decide(test_texts)
    for status in ("clear", "between", "none"):
        yield f'fraction with status "{status}"', np.mean(decisions.status == status)
    for name, texts in load_out_of_scope_texts().items():
        yield f'"none" for texts of {name}', np.mean(classifier.decide(texts).status == "none")


def load_out_of_scope_texts():
    """Return test texts by source. All but a classifier's own corpus are out of its scope."""
    texts_by_source = {name: corpora.load_topics(name, "test")[0] for name in corpora.TOPIC_CORPORA}
    texts_by_source["Reuters"] = corpora.load_reuters("test")[0]
    sentences, languages = corpora.load_language_texts("sentence", "langid-flores")
    if english := [text for text, code in zip(sentences, languages, strict=True) if code == "en"]:
        texts_by_source["one English sentence"] = english
    return texts_by_source


def print_multilabel_scores():
    train_texts, labels, test_texts, y_true = corpora.load_reuters_split()
    binarizer = MultiLabelBinarizer().fit(labels)
    svm = baselines.make_svm_pipeline(train_texts)
    svm.steps[-1] = "svm", OneVsRestClassifier(svm[-1])
    print_header("Reuters", "micro-F1", "macro-F1")
    for name, model in {
        "scikit-learn: `LinearSVC`": svm,
        "`TextClassifier()`": TextClassifier(),
    }.items():
        predicted = model.fit(train_texts, binarizer.transform(labels)).predict(test_texts)
        scores = (
            f1_score(binarizer.transform(y_true), predicted, average=average)
            for average in ("micro", "macro")
        )
        print_row(name, *(f"{score:.3f}" for score in scores))


def main():
    splits = []
    for name in corpora.TOPIC_CORPORA:
        train_texts, labels, test_texts, y_true = corpora.load_topic_split(name)
        splits.append((train_texts, np.array(labels), test_texts, np.array(y_true)))
    print_header(f"Test accuracy{corpora.SYNTHETIC_NOTE}", *corpora.TOPIC_CORPORA)
    for evaluate in (evaluate_baselines, evaluate_fuzzytext):
        for row in zip(*(evaluate(*split) for split in splits), strict=True):
            print_row(row[0][0], *(f"{score:.3f}" for _, score in row))
    print()
    print_multilabel_scores()


if __name__ == "__main__":
    main()

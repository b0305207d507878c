"""Print the quality of clusters of short texts, with and without MiniLM, and their robustness.

The sets are FUZZYTEXT_DATA/short-texts/NAME.jsonl.gz. The MiniLM rows need the embeddings extra.
"""

import importlib.util
import json
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
lazy from sentence_transformers import SentenceTransformer

import fuzzytext

from .cluster_quality import cluster_with_sklearn_lsi
from .datasets import corpora
from .support.markdown import print_header, print_row
from .support.options import add_filter_argument, add_size_argument, create_parser, matches_filters
from .support.timing import run_single_threaded

# sst2 is labelled by sentiment, not topic, and banking77-oos repeats banking77.
SET_NAMES = (
    *("banking77", "hint3-curekart", "hint3-sofmattress"),
    *("ru-chatbot", "search-snippets", "stackoverflow"),
)
DECORATIONS = (
    "{}",
    "{}. Sent from my iPhone",
    "Hi team,\n{}\nKind regards,\nCustomer Accounts\nThis email is confidential.",
    "Good morning. {} Thanks in advance for your help",
)


class CachedMiniLM:
    """MiniLM, which embeds each text once. `directory` keeps the set's vectors between runs."""

    def __init__(self, set_name, directory):
        multilingual = set_name.startswith("ru-")
        self.name = "paraphrase-multilingual-MiniLM-L12-v2" if multilingual else "all-MiniLM-L6-v2"
        self.model, self.vectors = None, {}
        self.path = directory and directory / f"{set_name}.npy"
        if self.path and self.path.exists():
            texts = json.loads(self.path.with_suffix(".json").read_text())
            self.vectors = dict(zip(texts, np.load(self.path), strict=True))

    def encode(self, texts):
        if new_texts := list(dict.fromkeys(text for text in texts if text not in self.vectors)):
            self.model = self.model or SentenceTransformer(f"sentence-transformers/{self.name}")
            self.vectors |= zip(new_texts, self.model.encode(new_texts), strict=True)
        return np.array([self.vectors[text] for text in texts])

    def save(self):
        if self.path and not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.with_suffix(".json").write_text(json.dumps(list(self.vectors)))
            np.save(self.path, list(self.vectors.values()))


def cluster_texts(texts, k, embedder=None):
    return fuzzytext.TextClusterer(k, embedder=embedder, n_jobs=1).fit_predict(texts)


def cluster_embeddings(texts, k, embedder):
    vectors = embedder.encode(texts)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return KMeans(k, n_init=3, random_state=0).fit_predict(vectors)


LEXICAL_METHODS = {
    "scikit-learn: k-means on 100 factors": cluster_with_sklearn_lsi,
    "`TextClusterer(k)`": cluster_texts,
    "`TextClusterer()`": lambda texts, k: cluster_texts(texts, "auto"),
}
EMBEDDING_METHODS = {
    "MiniLM and k-means": cluster_embeddings,
    "`TextClusterer(k)` with MiniLM": cluster_texts,
    "`TextClusterer()` with MiniLM": lambda texts, k, embedder: cluster_texts(
        texts, "auto", embedder
    ),
}


def load_labelled_texts(name, size):
    """Return a fraction of the texts and labels of both splits, without out-of-scope texts."""
    pairs = [pair for pair in zip(*corpora.load_topics(name), strict=True) if pair[1] is not None]
    return map(list, zip(*corpora.take_fraction(pairs, size), strict=True))


def evaluate_method(method, texts, classes):
    """Return the NMI and the number of clusters. The label -1 counts as one more cluster in NMI."""
    labels, _ = run_single_threaded(method, texts, len(set(classes)))
    return normalized_mutual_info_score(classes, labels), labels.max() + 1


def print_quality_table(size, filters, cache_directory):
    sets = {name: tuple(load_labelled_texts(f"short-texts/{name}", size)) for name in SET_NAMES}
    embedders = {name: CachedMiniLM(name, cache_directory) for name in SET_NAMES}
    print_header("NMI (clusters)", *SET_NAMES, "Mean")
    for title, method in (LEXICAL_METHODS | EMBEDDING_METHODS).items():
        if not matches_filters(title, filters):
            continue
        uses_embedder = title in EMBEDDING_METHODS
        if uses_embedder and importlib.util.find_spec("sentence_transformers") is None:
            print_row(title, "sentence-transformers is not installed")
            continue
        results = []
        for name, (texts, classes) in sets.items():
            if uses_embedder:
                embedders[name].encode(texts)
                embedders[name].save()
            bound = partial(method, embedder=embedders[name]) if uses_embedder else method
            results.append(evaluate_method(bound, texts, classes))
        mean = np.mean([score for score, _ in results])
        print_row(title, *(f"{score:.3f} ({count})" for score, count in results), f"{mean:.3f}")


def print_robustness_table(size):
    """Add noise to 2,000 texts, and score the clusters of the original texts."""
    off_topic = corpora.load_topics("short-texts/sst2")[0][: round(200 * size)]
    print_header("Texts", "Added", "NMI (clusters)", "Original texts with -1", "Added with -1")
    for name in ("short-texts/banking77", "20newsgroups"):
        all_texts, all_classes = load_labelled_texts(name, 1)
        indices = np.random.default_rng(0).permutation(len(all_texts))[: round(2000 * size)]
        texts, classes = [all_texts[i] for i in indices], [all_classes[i] for i in indices]
        variants = {
            "nothing": texts,
            "10% copies of a filler": texts + ["No comment"] * len(off_topic),
            "10% film reviews": texts + off_topic,
            "greetings and signatures": [
                DECORATIONS[i % len(DECORATIONS)].format(text) for i, text in enumerate(texts)
            ],
        }
        for title, variant in variants.items():
            original, added = np.split(cluster_texts(variant, "auto"), [len(texts)])
            score = normalized_mutual_info_score(classes, original)
            print_row(
                Path(name).name,
                title,
                f"{score:.3f} ({len(set(original) - {-1})})",
                f"{np.mean(original < 0):.1%}",
                f"{np.mean(added < 0):.1%}" if len(added) else "",
            )


def main():
    parser = create_parser(__spec__, __doc__)
    add_filter_argument(parser, "a method's name, or of 'robustness'")
    add_size_argument(parser)
    parser.add_argument("--cache", type=Path, help="directory that keeps the embeddings")
    arguments = parser.parse_args()
    if corpora.DATA_DIRECTORY is None:
        parser.error("set FUZZYTEXT_DATA; these tables have no synthetic substitute")
    print_quality_table(arguments.size, arguments.filters, arguments.cache)
    if matches_filters("robustness", arguments.filters):
        print()
        print_robustness_table(arguments.size)


if __name__ == "__main__":
    main()

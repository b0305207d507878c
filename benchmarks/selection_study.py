"""Repeat the study of Liu, Liu, Chen and Ma (2003): k-means quality as terms are removed."""

from collections import Counter
from pathlib import Path

import numpy as np
lazy import matplotlib
lazy from matplotlib.figure import Figure

import fuzzytext
from fuzzytext import KMeans, Vectorizer, cluster_entropy, cluster_precision

from .datasets import corpora
from .support.markdown import print_header, print_row
from .support.options import add_size_argument, create_parser

REMOVED_FRACTIONS = (0.0, 0.6, 0.8, 0.9, 0.96, 0.99)
SUPERVISED_CRITERIA = ("information gain", "chi-square")


def load_datasets():
    """Yield (name, texts, labels). A multi-label Reuters story gets its most frequent label."""
    texts, label_lists = corpora.load_reuters()
    label_counts = Counter(label for labels in label_lists for label in labels)
    yield "Reuters", texts, [max(labels, key=label_counts.get) for labels in label_lists]
    for name in ("20newsgroups", "web-directory"):
        yield name, *corpora.load_topics(name)


def compute_rankings(X, classes, n_clusters):
    """Return, for each criterion, the column indices from best to worst."""
    frequencies, entropies = fuzzytext.document_frequency(X), fuzzytext.entropy_rank(X)
    iterative_selection = fuzzytext.IterativeSelection(
        n_clusters, keep=1 - max(REMOVED_FRACTIONS), n_init=1
    ).fit(X)
    scores = {
        "document frequency": frequencies,
        "term contribution": fuzzytext.term_contribution(X),
        "term strength": fuzzytext.term_strength(X),
        "entropy ranking": entropies,
        "entropy ranking, reversed": -entropies,
        "iterative": -iterative_selection.ranking_,
        "information gain": fuzzytext.information_gain(X, classes),
        "chi-square": fuzzytext.chi_square(X, classes),
    }
    # As in `SelectTerms`, ties go to the more frequent term.
    return {name: np.lexsort((-frequencies, -values)) for name, values in scores.items()}


def evaluate_kmeans(X, classes, n_clusters, start_count, refine):
    """Return the entropy and precision of k-means for each random start."""
    clusterings = (
        KMeans(n_clusters, init="random", n_init=1, refine=refine, random_state=seed).fit(X).labels_
        for seed in range(start_count)
    )
    return np.array(
        [
            (cluster_entropy(classes, clusters), cluster_precision(classes, clusters))
            for clusters in clusterings
        ]
    )


def run_study(texts, labels, start_count, refine):
    """Print one corpus's table, and return each criterion's scores as [fraction, start, metric]."""
    X = Vectorizer(weighting="ltc", stop_words="english").fit_transform(texts)
    class_names, classes = np.unique(labels, return_inverse=True)
    settings = classes, len(class_names), start_count, refine
    print(f"{X.shape[0]:,} documents, {X.shape[1]:,} terms, {len(class_names)} classes\n")
    print_header(
        "Entropy / precision", *(f"{fraction:.0%} removed" for fraction in REMOVED_FRACTIONS)
    )
    all_term_scores, results = evaluate_kmeans(X, *settings), {}
    for criterion, order in compute_rankings(X, classes, len(class_names)).items():
        column_subsets = (
            np.sort(order[: round((1 - fraction) * len(order))])
            for fraction in REMOVED_FRACTIONS[1:]
        )
        scores = results[criterion] = np.array(
            [
                all_term_scores,
                *(evaluate_kmeans(X[:, columns], *settings) for columns in column_subsets),
            ]
        )
        print_row(
            criterion,
            *(f"{entropy:.3f} / {precision:.3f}" for entropy, precision in scores.mean(axis=1)),
        )
    deviations = " / ".join(f"{value:.3f}" for value in all_term_scores.std(axis=0))
    print(f"\nStandard deviation between starts, with all terms: {deviations}\n")
    return results


def plot_results(results, path):
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}):
        figure = Figure((9, 5.6), layout="constrained")
        grid = figure.subplots(2, len(results), sharex=True)
        for column, (corpus, curves) in zip(grid.T, results.items(), strict=True):
            column[0].set_title(corpus)
            column[1].set_xticks(
                range(len(REMOVED_FRACTIONS)),
                [f"{100 * fraction:.0f}" for fraction in REMOVED_FRACTIONS],
            )
            column[1].set_xlabel("terms removed, %")
            for metric_index, axes in enumerate(column):
                axes.spines[["top", "right"]].set_visible(False)
                axes.tick_params(bottom=False, left=False)
                for criterion, scores in curves.items():
                    means = scores[:, :, metric_index].mean(axis=1)
                    axes.plot(
                        means, "--" if criterion in SUPERVISED_CRITERIA else "-", label=criterion
                    )
                axes.axhline(means[0], color="0.6", linewidth=0.6, zorder=0)
        grid[0, 0].set_ylabel("entropy (lower is better)")
        grid[1, 0].set_ylabel("precision (higher is better)")
        entries = grid[0, 0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside lower center", ncols=4, frameon=False)
        figure.savefig(path, metadata={"Date": None})


def main():
    parser = create_parser(__spec__, __doc__)
    parser.add_argument("--plot", type=Path, help="write the curves to this SVG or PNG file")
    add_size_argument(parser)
    parser.add_argument("--starts", type=int, default=10, help="random starts to average")
    parser.add_argument("--refine", action="store_true", help="Hartigan's k-means, not Lloyd's")
    options = parser.parse_args()
    results = {}
    for name, *data in load_datasets():
        print(f"{name}{corpora.SYNTHETIC_NOTE}: ", end="")
        texts, labels = (corpora.take_fraction(items, options.size) for items in data)
        results[name] = run_study(texts, labels, options.starts, options.refine)
    if options.plot:
        plot_results(results, options.plot)


if __name__ == "__main__":
    main()

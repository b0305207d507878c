"""The tuned constants of `TextClassifier`, in one frozen dataclass per stage.

The benchmarks behind the fields are `python -m benchmarks.topic_accuracy` for long texts and
`python -m benchmarks.short_text_accuracy`; rerun them after changing one. The values were chosen on
subsets of those corpora's training splits: at full size, with few examples, and with some classes
withheld as out of scope.
"""

from dataclasses import dataclass
from typing import NamedTuple

# The mean and the standard deviation of a Gaussian prior on a coefficient.
type Prior = tuple[float, float]


class NoveltyInput(NamedTuple):
    name: str
    weight: float  # of the standardized value
    prior_mean: float
    prior_spread: float
    log_offset: float  # the input is standardized as `log(max(value, 0) + log_offset)`
    # With character n-grams, the input grows with this power of the text's length.
    length_exponent: float = 0


@dataclass(frozen=True)
class FoldTuning:
    """Selection of the held-out texts."""

    min_folds: int = 5
    #: Folds are added until this many texts are held out. That measures accuracy to about one
    #: percentage point, and is enough to estimate a low quantile of the inlier scores.
    target_test_count: int = 1000
    max_fold_size: int = 2500
    #: Texts of at least `long_text_length` characters are near-duplicates, as the replies in a
    #: thread are, if their first `duplicate_prefix_length` characters are equal.
    long_text_length: int = 200
    duplicate_prefix_length: int = 40
    #: A prefix is a template, and not a sign of duplication, if it starts `template_count` texts or
    #: one text in `template_ratio`.
    template_count: int = 50
    template_ratio: int = 20


@dataclass(frozen=True)
class SelectionTuning:
    """Selection of the method."""

    #: "auto" evaluates other methods on corpora of up to this many characters, where that is cheap.
    max_comparison_characters: int = 300_000
    #: Above this many classes, or texts times classes, "auto" is "rocchio", which takes less
    #: memory.
    max_linear_classes: int = 2000
    max_dual_count: int = 2**29
    #: Below this many characters times classes, the linear method is faster on one thread.
    min_parallel_work: int = 1_500_000
    #: The `profile_size` of the "profiles" method.
    profile_size: int = 8000
    #: On short texts an alternative must gain this many standard errors instead of one, because it
    #: lacks the linear method's out-of-scope detection.
    short_text_standard_errors: int = 2
    #: Class names are training texts if the mean class size is at most this.
    max_named_class_size: int = 200
    #: A method without sample weights repeats each row by its weight, at most about this many
    #: times on average.
    max_mean_repeat_count: int = 4


@dataclass(frozen=True)
class LinearTuning:
    """Features of the linear method."""

    #: The weight of a word bigram relative to a word.
    bigram_weight: float = 0.55
    #: Corpora with at most this mean text length also get character n-grams, which link word forms
    #: and represent emoji and punctuation.
    short_text_length: int = 300
    max_ngram_length: int = 5
    max_han_ngram_length: int = 3
    ngram_prefix_length: int = 1000
    ngram_weight: float = 1.5
    ngram_entropy_exponent: float = 0.4
    #: The SVM's cost, class balance and constant feature for a model with character n-grams.
    ngram_solver_parameters: tuple[float, float, float] = (0.7, 0.3, 1.0)
    #: They are omitted if `max_weight_count` leaves capacity for fewer than this.
    min_ngram_count: int = 2000
    #: A text adds at most this many characters to the measured corpus size.
    max_counted_length: int = 6000
    #: The prefix block is omitted as redundant if it would hold this fraction of the corpus.
    max_prefix_fraction: float = 0.9
    #: `min_df` is 2 if the corpus has `large_corpus_characters` characters and
    #: `large_corpus_text_factor * sqrt(n_classes)` texts.
    large_corpus_characters: int = 500_000
    large_corpus_text_factor: int = 50
    #: `min_df` stays 1 if this fraction of the texts are in classes of at most `small_class_size`,
    #: whose discriminative terms may occur only once.
    small_class_fraction: float = 0.02
    small_class_size: int = 3
    #: The limit on features times classes. The rarest character n-grams are dropped first, then
    #: the prefix block, then bigrams, then the rarest words.
    max_weight_count: int = 2**27
    #: A term's factor is `idf * (entropy_offset - entropy) ** entropy_exponent`. The entropy is
    #: over its document rates in the classes, each smoothed by `entropy_smoothing / n_texts`.
    entropy_offset: float = 1.06
    entropy_exponent: float = 0.8
    entropy_smoothing: float = 1.5
    #: A term's commonness grows with the mean UTF-8 length of its words, up to this many bytes. In
    #: any language, longer words are rarer in general text, so they are better evidence of scope.
    max_word_bytes: int = 8
    #: The solver's tolerance for the short-text models that only score held-out texts.
    fold_tolerance: float = 0.15
    #: The prior scale from scores to log odds. With character n-grams it is
    #: `ngram_prior_scale + ngram_prior_slope * log(n_classes / 2)`.
    prior_scale: float = 7.0
    ngram_prior_scale: float = 2.5
    ngram_prior_slope: float = 1.15


@dataclass(frozen=True)
class CalibrationTuning:
    """The temperature and the automatic `min_similarity`."""

    #: `min_similarity` is the `rejected_fraction - quantile_margin / sqrt(n)` quantile of n
    #: held-out inlier scores, times `min(1, n / full_threshold_count)`. Both corrections are needed
    #: because the minimum of a small sample exceeds what new in-scope texts reach.
    rejected_fraction: float = 0.04
    quantile_margin: float = 0.2
    full_threshold_count: int = 35
    #: If other rules already reject held-out texts, those count towards that fraction, but the
    #: quantile of the rest is lowered by at most this factor.
    min_quantile_factor: float = 0.3
    #: Its lower bound, which a text of only stop words does not reach.
    min_threshold: float = 0.002
    #: Its upper bounds, without and with a novelty model. Templated texts would exceed them.
    max_threshold: float = 0.2
    max_novelty_threshold: float = 0.25
    #: The weight of the linear method's prior scale, in held-out texts.
    prior_scale_weight: int = 7
    #: The temperature of other methods if no text is held out.
    default_scale: float = 2.0
    default_exponent: float = -1.0
    candidate_exponents: tuple[float, ...] = (0, -0.5, -1)
    #: The temperature is fitted on this many top scores of each text.
    max_fitted_classes: int = 256


@dataclass(frozen=True)
class ImbalanceTuning:
    """Score offsets for rare classes and for sample weights."""

    #: A class below this fraction of the mean class size is rare, and is calibrated as if it had
    #: that size.
    min_class_fraction: float = 0.1
    #: Folds are added, up to `min_folds`, until this many texts of rare classes are held out, if
    #: `min_rare_class_fraction` of the classes are rare. Fewer have little effect on the offsets.
    target_test_count: int = 20
    min_rare_class_fraction: float = 0.1
    #: The priors on the weights of the calibrated scores, of a class's log rarity, and of its log
    #: mean sample weight.
    score_prior: Prior = (1, 0.5)
    rarity_prior: Prior = (1, 0.5)
    class_weight_prior: Prior = (0.7, 0.5)
    min_score_weight: float = 0.25


@dataclass(frozen=True)
class NoveltyTuning:
    """Out-of-scope detection."""

    short_text_inputs: tuple[NoveltyInput, ...] = (
        NoveltyInput("margin", 1, 1.0, 0.5, 0.3, 0.5),
        NoveltyInput("similarity", 1, 0.25, 0.1, 0.01, 0.5),
        NoveltyInput("coverage", 0.2, 0.7, 0.3, 0.5),
    )
    long_text_inputs: tuple[NoveltyInput, ...] = (
        NoveltyInput("margin", 2, 0.6, 0.5, 0.3),
        NoveltyInput("similarity", 0.8, 0.1, 0.04, 0.001),
        NoveltyInput("coverage", 1, 0.3, 0.1, 0.001),
        NoveltyInput("prefix_coverage", 0.8, 0.2, 0.1, 0.001),
    )
    fused_inputs: tuple[NoveltyInput, ...] = (
        NoveltyInput("margin", 0.5, 1.0, 0.5, 0.3, 0.5),
        NoveltyInput("similarity", 0.5, 0.25, 0.1, 0.05, 0.5),
        NoveltyInput("embedding_similarity", 1, 0.5, 0.2, 1),
    )
    #: The weight of the prior means and spreads, in held-out texts.
    prior_text_count: int = 5
    #: A lower bound on each spread, relative to its prior, because templated texts barely vary.
    min_spread_fraction: float = 0.5
    #: `min_coverage` is `word_coverage`, which any known word reaches. If the mean held-out
    #: coverage is at least `mostly_known_coverage`, it is `content_coverage`, which takes a known
    #: word of four letters or more.
    word_coverage: float = 0.001
    content_coverage: float = 0.08
    mostly_known_coverage: float = 0.45
    #: In such a model, a text below this coverage also needs a positive margin.
    low_coverage: float = 0.25
    #: A text below this token weight has only words of up to three letters, and punctuation. It
    #: needs at least the mean margin, unless `contentless_fraction` of a sample of
    #: `content_sample_size` training texts are below that weight too.
    content_token_weight: float = 0.5
    contentless_fraction: float = 0.02
    content_sample_size: int = 256
    #: With character n-grams, `length_exponent` applies above this quantile of the held-out
    #: lengths, and above `min_term_count`.
    term_count_quantile: float = 0.95
    min_term_count: float = 60
    #: Without them, the exponents are fitted between these quantiles, with this ridge penalty.
    length_quantiles: tuple[float, float] = (0.02, 0.98)
    length_penalty: float = 5.0


@dataclass(frozen=True)
class EmbeddingTuning:
    """The classifier of embeddings, and the cascade."""

    #: The within-class covariance is shrunk as if by this many isotropic rows per dimension.
    shrinkage_rows_per_dimension: float = 2.0
    #: The prior on the total within-class variance of unit vectors, and its weight in rows.
    prior_variance: float = 0.7
    prior_row_count: int = 10
    neighbor_count: int = 3
    #: About this many examples are stored at most, with an equal limit for each class.
    max_example_count: int = 32_768
    #: The priors on the weights of the lexical log odds, the discriminant and the neighbor cosine.
    source_priors: tuple[Prior, ...] = ((0.35, 0.2), (0.02, 0.05), (5, 4))
    #: With fewer held-out texts, every text is embedded.
    min_cascade_text_count: int = 100
    #: The expected loss of accuracy from the texts that are not embedded.
    max_accuracy_loss: float = 0.0005
    #: A text is always embedded if its lexical inlier score is in this lowest fraction, or if its
    #: lexical log odds lead by less than `min_gap`.
    novel_fraction: float = 0.1
    min_gap: float = 1.0


@dataclass(frozen=True)
class MultilabelTuning:
    """Probabilities and thresholds with several labels per text."""

    #: Only this many top-scoring classes of each held-out text are used for fitting.
    candidate_count: int = 32
    #: If this fraction of the training texts have a label, every text gets at least its best class.
    min_labelled_fraction: float = 0.97
    #: The class size at which rarity is 0.5.
    rarity_midpoint: int = 30
    #: The grid of thresholds at rarity 0 and at rarity 1. A tie goes to the earlier value.
    common_thresholds: tuple[float, ...] = (0.4, 0.5, 0.3)
    rare_thresholds: tuple[float, ...] = (0.3, 0.4, 0.2, 0.12)
    #: The weight of micro-F1 relative to the noisier macro-F1 in that search.
    micro_f1_weight: int = 2
    #: The prior log odds lost per root mean square gap to the best score.
    prior_gap_slope: int = 4


FOLDS = FoldTuning()
SELECTION = SelectionTuning()
LINEAR = LinearTuning()
CALIBRATION = CalibrationTuning()
NOVELTY = NoveltyTuning()
IMBALANCE = ImbalanceTuning()
EMBEDDING = EmbeddingTuning()
MULTILABEL = MultilabelTuning()

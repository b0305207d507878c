"""The tuned constants of `TextClusterer`."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ClusteringSettings:
    """The constants that determine the clusters.

    `benchmarks.cluster_quality` and `benchmarks.cluster_short_texts` measure their effect. The rows
    `TextClusterer(k)` cover vectorization, projection and k-means, and the rows `TextClusterer()`
    add the selection of the cluster count. Fields that NMI does not reflect are marked.
    """

    # Sampling (sampling.py). Measured by the table of robustness.

    # The neighbour search is quadratic, so centres are fitted on a sample of this many distinct
    # texts, or of `sample_rows_per_cluster` per cluster if that is more.
    sample_size: int = 25_000
    sample_rows_per_cluster: int = 100
    # At least `min_template_count` texts are duplicates if they differ only in words of at most
    # `max_rare_word_count` texts, and share at least this number and this fraction of their words.
    max_rare_word_count: int = 2
    min_template_count: int = 10
    min_template_words: int = 4
    min_template_fraction: float = 0.6

    # Vectorization (encoding.py). Measured by the row `TextClusterer(k)`.

    # Short texts share few words except function words, so they also get character n-grams, which
    # link inflected forms and weight long words above short ones.
    max_mean_length_for_ngrams: int = 300
    # A text counts as at most this many characters towards that mean.
    max_counted_length: int = 6000
    # A corpus of up to this many texts gets `small_ngram_range`, and keeps n-grams of one text.
    max_texts_for_rare_ngrams: int = 300
    small_ngram_range: tuple[int, int] = (4, 5)
    large_ngram_range: tuple[int, int] = (4, 4)
    # The norm of a row's character n-grams, relative to that of its words.
    character_weight: float = 1.2
    embedding_component_count: int = 128
    # The vocabulary is pruned only if this fraction of the texts keep a term.
    min_coverage: float = 0.5
    # With fewer texts than this, every text must keep a term.
    small_corpus_size: int = 30

    # Projection (projection.py). Measured by the row `TextClusterer(k)`.

    # The number of LSI factors: one per `rows_per_factor` rows, within these limits. Many clusters
    # raise it to n_clusters + min(n_clusters, factor_count).
    factor_count: int = 100
    min_factor_count: int = 8
    rows_per_factor: int = 8
    svd_tolerance: float = 0.05
    # The norm of a row's embedding, relative to that of its LSI factors.
    embedding_weight: float = 1.5
    # The number of leading factors, per cluster, that are scaled down to equal singular values.
    whitened_factors_per_cluster: float = 0.7
    # The number of neighbours averaged into each row. It is at most one per `rows_per_neighbor`
    # rows, and at most 1 / `cluster_size_per_neighbor` of the mean cluster size.
    smoothing_neighbor_count: int = 15
    rows_per_neighbor: int = 15
    cluster_size_per_neighbor: int = 2
    # With this many rows per cluster, the final partition also averages the neighbours' neighbours.
    min_cluster_size_for_two_hops: int = 100

    # K-means (partition.py). Measured by the row `TextClusterer(k)`.

    kmeans_tolerance: float = 0.002
    # `reduced_start_count` applies above `many_clusters` clusters, and to the search for outliers.
    start_count: int = 10
    reduced_start_count: int = 2
    many_clusters: int = 100
    # The target of `select_fuzzifier`. It changes memberships only, so NMI does not reflect it.
    crispness: float = 0.8

    # Outliers (partition.py). Measured by the table of robustness. A row's similarity is its best
    # cosine with a centre times its coverage. The fractions are of this quantile of the
    # similarities, which is below the median so that loose clusters keep their texts.
    reference_quantile: float = 0.3
    min_rows_for_outliers: int = 100
    # A row below this fraction does not contribute to any centre.
    outlier_fraction: float = 0.45
    # Nor do the rows below the quantile in a cluster of miscellaneous texts: one whose median is
    # below this fraction, and which holds at most `max_loose_cluster_size` of the rows.
    loose_cluster_fraction: float = 0.75
    max_loose_cluster_size: float = 0.2
    # A text below this fraction gets the label -1.
    off_topic_fraction: float = 0.32
    # With "auto", a text with this number and this fraction of the rows as copies gets its own
    # cluster if its similarity is below `frequent_text_fraction`.
    min_frequent_count: int = 5
    frequent_fraction: float = 0.02
    frequent_text_fraction: float = 0.75

    # Selection of the cluster count (cluster_count.py). Measured by the row `TextClusterer()`.

    selection_sample_size: int = 6000
    selection_tolerance: float = 0.005
    # A candidate gets this number, divided by rows times clusters, of k-means starts, at least 1.
    selection_budget: int = 200_000
    max_selection_start_count: int = 6
    # The graph on which assortativity is measured has `smoothing_neighbor_count` neighbours per
    # row, and at most one per this many rows.
    rows_per_graph_neighbor: int = 8
    candidate_ratio: float = 1.25
    max_cluster_count: int = 1000
    # A candidate needs this many rows per cluster. Up to `small_cluster_count`, 2 are enough.
    min_rows_per_cluster: int = 4
    small_cluster_count: int = 4
    max_singleton_fraction: float = 0.03
    # The search stops at a count above `min_stopping_count` and `stopping_ratio` times the best
    # one, if its score is below `stopping_score_fraction` of the best score.
    min_stopping_count: int = 24
    stopping_ratio: float = 2.5
    stopping_score_fraction: float = 0.92
    refinement_rounds: int = 3
    # The score is assortativity * silhouette ** a * entropy / count ** c. Longer texts form
    # many small, tight groups within one topic, such as threads, so c rises across
    # `count_exponents` as the mean number of distinct words in a text crosses `word_count_range`.
    silhouette_exponent: float = 0.35
    count_exponents: tuple[float, float] = (0.40, 0.48)
    word_count_range: tuple[float, float] = (10, 12)
    # Embeddings raise the assortativity of coarse partitions, so they lower c by this.
    embedding_exponent_offset: float = 0.09
    min_silhouette: float = 0.001

    # The tree (hierarchy.py). It changes no label, so NMI does not reflect it.

    leaves_per_cluster: int = 4
    min_leaf_count: int = 64
    min_split_size: int = 6
    split_start_count: int = 3
    split_tolerance: float = 0.01


@dataclass(frozen=True, kw_only=True)
class BoilerplateSettings:
    """The constants of boilerplate.py, measured by the table of robustness."""

    # Boilerplate is learnt from at most this many texts, and about this many characters.
    sample_size: int = 2000
    sample_characters: int = 500_000
    # Only this many characters at the start and at the end of a text are searched.
    head_length: int = 200
    tail_length: int = 1000
    # A segment must accompany this fraction of the sample's bodies, within `min_count_range`.
    # Boilerplate must be at least `min_text_fraction` of the median of those texts.
    min_fraction: float = 0.01
    min_count_range: tuple[int, int] = (3, 6)
    min_text_fraction: float = 0.15
    # The fraction of a segment's occurrences that must be on one side of the body.
    min_side_fraction: float = 0.8
    # The median number of words that must remain in a segment's texts.
    min_body_words: int = 3
    # A segment of at most this many words is a topic if bodies contain it too, at least this often
    # for each time that it stands alone.
    max_topic_words: int = 2
    min_topic_ratio: float = 0.5
    # A signature without punctuation before it needs more evidence.
    min_suffix_fraction: float = 0.02
    min_suffix_words: int = 4
    max_suffix_length: int = 400
    # A leading segment is a subject line if the mean cosine of its texts exceeds the corpus mean by
    # `max_effect_size` standard deviations plus `max_z_score` standard errors.
    max_effect_size: float = 0.3
    max_z_score: float = 3.0
    max_compared_texts: int = 200


@dataclass(frozen=True, kw_only=True)
class NamingSettings:
    """The constants that determine `names_`, `top_terms_` and `exemplars_`.

    They change no label, so no benchmark measures them. The names are checked by
    `tests/text_clusterer/test_cluster_names.py`.
    """

    # Output sizes.

    name_term_count: int = 3
    top_term_count: int = 10
    exemplar_count: int = 5
    # The length, in characters, of a name that is the prefix of the most typical text.
    fallback_name_length: int = 40

    # The fine partition on which topicality is measured (summaries.py).

    # It has `fine_clusters_per_cluster` times the clusters, within these limits, but at least
    # `rows_per_fine_cluster` rows in each unless that gives fewer clusters than the result has.
    fine_clusters_per_cluster: int = 2
    min_fine_cluster_count: int = 12
    max_fine_cluster_count: int = 200
    rows_per_fine_cluster: int = 8

    # Term statistics (term_scores.py).

    candidate_term_count: int = 150
    # Added to a term's document rate outside the cluster, which limits the score of a rare term.
    outside_rate_smoothing: float = 0.002
    # Fine clusters whose term counts have at least this cosine are treated as one language. Below
    # it, their weight falls with the cosine to the power `language_similarity_exponent`.
    same_language_cosine: float = 0.35
    language_similarity_exponent: int = 3
    # The divergence from an even distribution, in nats, at which topicality reaches 1.
    full_topicality_divergence: float = 0.6
    min_topicality: float = 0.01
    # A term's topicality is fully reliable from this document frequency, except for the
    # `frequent_term_count` most frequent terms.
    reliable_document_frequency: int = 40
    frequent_term_count: int = 60
    # The minimum topicality at document frequency 0; it falls to 0 at the reliable frequency.
    prior_topicality: float = 0.4
    # A term is exclusive to a cluster if it occurs in no other, and in at least this number and
    # this fraction of the cluster's texts.
    min_exclusive_count: int = 3
    min_exclusive_fraction: float = 0.8

    # Readability and term selection (cluster_names.py).

    # Names are built from up to this many texts, each cut to `max_sample_length` characters.
    naming_text_count: int = 60
    max_sample_length: int = 3000
    # The readability of a function word or a symbol.
    min_readability: float = 0.01
    # Added to it for a number or a single unspaced character, times the term's reliability.
    short_token_readability: float = 0.15
    # The readability of a reliable word is scale * width ** exponent - offset.
    width_scale: float = 0.2
    width_exponent: float = 1.2
    width_offset: float = 0.1
    # That of an unreliable word is (width / full_width) ** exponent, with a steeper exponent below
    # `short_width`.
    full_width: int = 7
    short_width: int = 4
    short_word_exponent: int = 5
    long_word_exponent: int = 2
    # A term with lower readability is left out of the name.
    min_name_readability: float = 0.07
    # The minimum score of a term in the name, and in `top_terms_`, as a fraction of the best score.
    min_name_score_fraction: float = 0.1
    min_term_score_fraction: float = 0.02
    # The number of top-scoring candidates that the name and `top_terms_` are selected from.
    ranked_term_count: int = 30
    # If texts average at most this many words, an exclusive term is treated as fully reliable.
    max_short_text_words: int = 6
    # Forms of one word share a stem of at least this length, and differ in suffixes of at most
    # `max_suffix_length` (word_forms.py).
    min_stem_length: int = 4
    max_suffix_length: int = 3

    # Phrases in spaced scripts (phrases.py).

    max_phrase_words: int = 4
    max_phrase_sample_length: int = 500
    # A phrase contains at least this fraction of the occurrences of the word that it extends.
    min_phrase_fraction: float = 0.6
    # A phrase starts and ends with a word of at least this width, or ends with a particle.
    min_content_word_width: int = 3
    particles: frozenset[str] = frozenset({"in", "on", "up"})

    # Phrases in unspaced scripts (cluster_names.py).

    max_phrase_length: int = 12
    # A phrase grows by a character that is adjacent to at least this fraction, and this number, of
    # its occurrences.
    min_adjacent_fraction: float = 0.75
    min_adjacent_count: int = 3
    # A particle is among this many most frequent characters, and no character is adjacent to
    # `max_particle_adjacent_fraction` of its occurrences.
    particle_candidate_count: int = 40
    max_particle_adjacent_fraction: float = 0.3


CLUSTERING = ClusteringSettings()
BOILERPLATE = BoilerplateSettings()
NAMING = NamingSettings()

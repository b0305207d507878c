"""Record linkage and deduplication of tables, with no labels needed."""

from collections.abc import Hashable
from hashlib import blake2b
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.parameters import check_choice, check_flag, check_integer, check_real
from fuzzytext._arrays.strings import PackedStrings
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._base.estimator import Estimator
from fuzzytext._base.results import Matches, scatter_best_matches
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext.linkage.deduplication import fit_duplicate_model, group_records
from fuzzytext.linkage.features import SIMILARITY, attribute_score
from fuzzytext.linkage.fields import interleave_columns, normalize_columns, profile_field
from fuzzytext.linkage.index import ChoiceIndex, Pairs, Records, ScoredCandidates, compute_idf
from fuzzytext.linkage.labels import NO_LABELS, read_labeled_pairs
from fuzzytext.linkage.linking import (
    MAX_CANDIDATE_COUNT,
    MIN_CANDIDATE_COUNT,
    find_link_candidates,
    fit_link_model,
)
from fuzzytext.linkage.matching import assign_one_to_one, expand_to_rows
from fuzzytext.linkage.model import LinkageModel
from fuzzytext.linkage.row_identifiers import find_row_identifiers
from fuzzytext.linkage.tables import Fields, Table, read_columns, resolve_fields


def _hash_values(values: PackedStrings) -> str:
    digest = blake2b(values[0].data)
    digest.update(values[1].data)
    return digest.hexdigest()


class RecordLinker(Estimator):
    """Link the records of two tables, or find the duplicates in one, with a match probability.

    Each field is compared by what it holds: text, a code, a date or a quantity. The field weights
    and the probabilities are learned from the tables themselves. A table is a pandas, polars or
    Arrow table, or a dict of columns. A missing value counts neither for nor against a match.

    Parameters
    ----------
    fields : list or dict, optional
        The columns to compare, or a mapping from the queries' column names to the choices'. By
        default, every column that both tables have, except for those that differ even between
        copies of a record, such as row ids and timestamps.
    threshold : float
        The minimum probability of a match, inclusive.
    one_to_one : bool
        Match each choice to at most one query of a call, the most probable pairs first. A query's
        result then depends on the others in its call.
    n_jobs : int
        The number of threads; -1 uses every usable core.
    progress : bool

    Attributes
    ----------
    field_kinds_ : dict
        "text", "code", "date" or "quantity" for each field, by its column name in the queries.
    field_weights_ : dict
        Each field's fraction of the learned weight.
    n_choices_ : int
    """

    _cache_neutral_parameters = frozenset({"n_jobs", "progress", "threshold", "one_to_one"})
    state_fields = (
        "_fields_",
        "_choice_values_",
        "_idf_",
        "_model_",
        "_duplicate_labels_",
        "n_choices_",
    )

    def __init__(
        self,
        fields: Fields = None,
        threshold: float = 0.5,
        one_to_one: bool = False,
        *,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.fields = fields
        self.threshold = threshold
        self.one_to_one = one_to_one
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, choices: Table, queries: Table = None, labeled_pairs: Any = None) -> Self:
        """Learn to link `queries`, or a sample of them, to `choices`; or to deduplicate `choices`.

        `labeled_pairs` holds `(query row, choice row)` for known matches, or `(query row, choice
        row, is_match)`. Without `queries`, both are rows of `choices`.
        """
        self._reset_state()
        self._check_parameters()
        with open_context(self.n_jobs, self.progress, "Learning to link") as context:
            values = self._fit_fields(choices, queries, context)
            tables = [Records.from_values(table, self._fields_, context) for table in values]
            self._choice_values_ = values[0]
            self._idf_ = compute_idf(tables, sum(len(table[0]) for table in values), context)
            for table in tables:
                table.terms.set_weights(self._idf_, context)
            index = self._get_cached(
                "index", lambda: ChoiceIndex(tables[0], self._fields_, context)
            )
            labels = read_labeled_pairs(labeled_pairs, tables[-1], tables[0])

            if queries is None:
                self._duplicate_labels_ = labels
                self._model_ = fit_duplicate_model(index, labels, context)
            else:
                self._duplicate_labels_ = NO_LABELS
                self._model_, candidates = fit_link_model(index, tables[1], labels, context)
                # The usual next call matches these same queries.
                self._get_cached("fitted", lambda: (_hash_values(values[1]), tables[1], candidates))
            self.n_choices_ = len(tables[0].record_indices)
        return self

    def match(self, queries: Table, k: int | None = 1) -> Matches:
        """Return each query's `k` most probable choices that reach the threshold.

        With `k=None`, a query is compared with 12 distinct choices.

        `probability` is the probability of a match, and `score` the cosine of the whole records.
        """
        self._check_fitted("n_choices_")
        self._check_parameters()
        k = None if k is None else min(check_integer("k", k, 1), max(self.n_choices_, 1))
        with open_context(self.n_jobs, self.progress, "Linking") as context:
            index = self._get_index(context)
            records, candidates = self._score_candidates(queries, k, context)
            pair_indices, probabilities = self._model_.compute_probabilities(
                *candidates, records.record_count
            )
            is_match = (pair_indices >= 0) & (probabilities >= self.threshold)
            if k is not None and not self.one_to_one:
                is_match[:, k:] = False
            pairs, probabilities = (
                candidates.pairs.select(pair_indices[is_match]),
                probabilities[is_match],
            )
            if self.one_to_one:
                # Probabilities near 1 are often equal.
                priorities = probabilities, candidates.scores[pair_indices[is_match]]
                matches = assign_one_to_one(pairs, priorities, records, index.records)
            else:
                matches = expand_to_rows(pairs, records, index.records, k)
            return Matches(
                matches.query,
                matches.choice.astype(np.int32),
                self._compute_cosines(records, pairs, context)[matches.pair_indices],
                (len(records.record_indices), self.n_choices_),
                probabilities[matches.pair_indices],
            )

    def best(self, queries: Table) -> tuple[np.ma.MaskedArray[Any, Any], Float64Array]:
        """Return the row and the probability of each query's best choice.

        If no choice reaches the threshold, the row is masked and the probability is 0.
        """
        matches = self.match(queries)
        assert matches.probability is not None
        return scatter_best_matches(matches, matches.probability)

    def duplicates(self, linkage: str = "average") -> NDArray[np.int64]:
        """Return a group id for each choice. Groups are numbered in order of first appearance.

        Parameters
        ----------
        linkage : {"average", "complete", "single"}
            Two groups merge if the mean of their compared pairs reaches the threshold, if all
            their pairs do, or if any does.
        """
        self._check_fitted("n_choices_")
        self._check_parameters()
        check_choice("linkage", linkage, ("average", "complete", "single"))
        with open_context(self.n_jobs, self.progress, "Finding duplicates") as context:
            index = self._get_index(context)
            model, records = self._get_duplicate_model(context), index.records
            first_members = group_records(
                index, model, self._duplicate_labels_, linkage, self.threshold, context
            )
        first_rows = records.first_rows[first_members][records.record_indices]
        rows = np.arange(self.n_choices_)
        first_rows = np.where(records.is_blank[records.record_indices], rows, first_rows)
        return np.cumsum(first_rows == rows)[first_rows] - 1

    def explain(self, query_record: Any, choice_index: int) -> list[tuple[Hashable, float, float]]:
        """Return `(field, similarity, weight)` for each field of a pair, by descending weight.

        `query_record` maps column names to values. The similarity runs from 0 to 1, and is NaN if a
        value is missing. The weight is positive if the field is evidence of a match, and the
        weights add up to the score that the probability is calibrated from.
        """
        self._check_fitted("n_choices_")
        check_integer("choice_index", choice_index, 0, self.n_choices_ - 1)
        if not hasattr(query_record, "items") or len(getattr(query_record, "shape", ())) > 1:
            raise TypeError(
                "query_record must map column names to single values, as a dict or table.iloc[i] "
                f"does; got {type(query_record).__name__}"
            )
        context = make_context(1)
        index = self._get_index(context)
        table = {name: [value] for name, value in query_record.items()}
        records = self._make_records(self._normalize_queries(table, context), context)
        choice = index.records.record_indices[[choice_index]].astype(np.int32)
        [features] = index.compute_features(records, Pairs(np.zeros(1, np.int64), choice), context)
        contributions = attribute_score(features, self._model_.weights)
        explanation = [
            (field.query_column, float(features[i, SIMILARITY]), float(contributions[i]))
            for i, field in enumerate(self._fields_)
        ]
        return sorted(explanation, key=lambda item: -item[2])

    @property
    def field_kinds_(self) -> dict[Hashable, str]:
        self._check_fitted("n_choices_")
        return {field.query_column: field.kind for field in self._fields_}

    @property
    def field_weights_(self) -> dict[Hashable, float]:
        self._check_fitted("n_choices_")
        totals = self._model_.weights[: len(self._fields_)].sum(axis=1)
        fractions = totals / max(totals.sum(), 1e-12)
        return dict(zip(self.field_kinds_, fractions.tolist(), strict=True))

    def _check_parameters(self) -> None:
        check_real("threshold", self.threshold)
        check_flag("one_to_one", self.one_to_one)

    def _fit_fields(
        self, choices: Table, queries: Table, context: ExecutionContext
    ) -> list[PackedStrings]:
        """Set `_fields_`, and return the normalized values of the choices and of any queries."""
        # Sorting makes the result independent of the order of the columns.
        names = sorted(resolve_fields(self.fields, choices, queries).items(), key=repr)
        tables = [read_columns(choices, [name for _, name in names], "choices")]
        if queries is not None:
            tables.append(read_columns(queries, [name for name, _ in names], "queries"))
        for table_name, table in zip(("choices", "queries"), tables, strict=False):
            if not len(table[0]):
                raise ValueError(f"{table_name} has no rows; fit needs at least one")
        fields = [
            profile_field(*column_names, [table[i] for table in tables])
            for i, column_names in enumerate(names)
        ]
        if all(field.kind == "quantity" for field in fields):
            # A quantity cannot be searched for.
            fields = [field._replace(kind="code") for field in fields]
        normalized = [normalize_columns(table, fields, context) for table in tables]
        ignored = find_row_identifiers(normalized, fields, context) if self.fields is None else ()
        is_compared = [i not in ignored for i in range(len(fields))]
        self._fields_ = list(compress(fields, is_compared))
        return [
            interleave_columns(list(compress(table, is_compared)), context) for table in normalized
        ]

    def _normalize_queries(self, queries: Table, context: ExecutionContext) -> PackedStrings:
        columns = read_columns(queries, [field.query_column for field in self._fields_], "queries")
        return interleave_columns(normalize_columns(columns, self._fields_, context), context)

    def _make_records(self, values: PackedStrings, context: ExecutionContext) -> Records:
        records = Records.from_values(values, self._fields_, context)
        records.terms.set_weights(self._idf_, context)
        return records

    def _get_index(self, context: ExecutionContext) -> ChoiceIndex:
        return self._get_cached(
            "index",
            lambda: ChoiceIndex(
                self._make_records(self._choice_values_, context), self._fields_, context
            ),
        )

    def _get_duplicate_model(self, context: ExecutionContext) -> LinkageModel:
        """A model that links two tables says nothing of the duplicates among the choices."""
        if self._model_.competition is None:
            return self._model_
        return self._get_cached(
            "duplicate_model",
            lambda: fit_duplicate_model(
                self._get_index(context),
                self._duplicate_labels_,
                context,
            ),
        )

    def _score_candidates(
        self, queries: Table, k: int | None, context: ExecutionContext
    ) -> tuple[Records, ScoredCandidates]:
        values, candidate_count = (
            self._normalize_queries(queries, context),
            k or MAX_CANDIDATE_COUNT,
        )
        fitted: tuple[str, Records, ScoredCandidates] | None = self._get_cached(
            "fitted", lambda: None
        )
        if fitted and candidate_count <= MIN_CANDIDATE_COUNT and fitted[0] == _hash_values(values):
            return fitted[1:]
        index, records = self._get_index(context), self._make_records(values, context)
        pairs = find_link_candidates(index, records, candidate_count, context)
        scores = index.compute_scores(records, pairs, self._model_.weights, context)
        return records, ScoredCandidates(pairs, scores)

    def _compute_cosines(
        self, records: Records, pairs: Pairs, context: ExecutionContext
    ) -> Float32Array:
        """Return the similarity of the last field: the whole record, or its only field."""
        weights = np.zeros_like(self._model_.weights)
        weights[-1, SIMILARITY] = 1
        return self._get_index(context).compute_scores(
            records, pairs, weights, context
        ) + np.float32(0.5)

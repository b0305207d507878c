"""Result types that hold several arrays or values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array


class Decisions(NamedTuple):
    """The predicted label, confidence and status of each text.

    Attributes
    ----------
    label : ndarray of object
        The best class. Where the status is "none" it is None, or "und" for a language.
    confidence : ndarray of float
        The probability that the best class is correct; 0 for an out-of-scope text.
    status : ndarray of str
        "clear"; "between" if the runner-up is at least half as probable; or "none".
    """

    label: NDArray[np.object_]
    confidence: NDArray[np.float64]
    status: NDArray[Any]

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Return the fields as the columns of a data frame."""
        return self._asdict()


class Span(NamedTuple):
    """The language of `text[start:end]`."""

    start: int
    end: int
    language: str


@dataclass(frozen=True, eq=False)
class Matches:
    """Similar pairs, sorted by query and then best first. Unpacks as `query, choice, score`.

    Attributes
    ----------
    query, choice : ndarray of int
        Row indices.
    score : ndarray of float32
    shape : tuple
        The numbers of queries and choices.
    probability : ndarray of float, or None
        The probability of each match. Only `RecordLinker` gives it.
    """

    query: NDArray[np.int64]
    choice: NDArray[np.int32]
    score: NDArray[np.floating[Any]]
    shape: tuple[int, int]
    probability: NDArray[np.float64] | None = None

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter((self.query, self.choice, self.score))

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Return the fields as the columns of a data frame."""
        columns: dict[str, NDArray[Any]] = {
            "query": self.query,
            "choice": self.choice,
            "score": self.score,
        }
        return columns if self.probability is None else columns | {"probability": self.probability}

    def to_csr(self) -> csr_array[Any]:
        """Return the scores as a sparse matrix with a row for each query."""
        return csr_array((self.score, (self.query.astype(np.int32), self.choice)), shape=self.shape)


def scatter_best_matches[T: np.floating[Any]](
    matches: Matches, values: NDArray[T]
) -> tuple[np.ma.MaskedArray[Any, Any], NDArray[T]]:
    """Return each query's choice and its item of `values`, given at most one match for each query.

    Without a match, the value is 0 and the choice is masked. The masked index is out of range, so
    indexing with it raises an error instead of selecting a wrong choice.
    """
    query_count, choice_count = matches.shape
    choice, best_values = np.full(query_count, choice_count), np.zeros(query_count, values.dtype)
    choice[matches.query], best_values[matches.query] = matches.choice, values
    return np.ma.MaskedArray(choice, choice == choice_count), best_values

"""Matching and grouping under `threshold="auto"`, by aligning canonical texts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import INT32_MAX, CsrMatrix
from fuzzytext._arrays.strings import PackedStrings
from fuzzytext._arrays.texts import Texts
from fuzzytext._base.cache import Cache
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.matcher.copies import Copies
from fuzzytext.matcher.lexicon import get_lexicon
from fuzzytext.matcher.normalization import normalize_names

TEXT_KINDS = {
    "auto": _core.TextKind.AUTOMATIC,
    "names": _core.TextKind.NAMES,
    "documents": _core.TextKind.DOCUMENTS,
}
# The hashed count tables have about this many slots for each distinct choice, or one for this many
# bytes of them if that gives more, within these powers of two.
SLOTS_PER_CHOICE = 16
BYTES_PER_SLOT = 64
SLOT_BIT_RANGE = (16, 26)


class TermCounts(NamedTuple):
    """The result of `_core.count_search_terms` for all the distinct choices, and their number."""

    table: NDArray[np.uint32]
    text_count: int


def compute_slot_count(byte_sizes: NDArray[np.int64]) -> int:
    """Return the size of a count table for distinct choices of `byte_sizes`."""
    slot_count = max(SLOTS_PER_CHOICE * len(byte_sizes), int(byte_sizes.sum()) // BYTES_PER_SLOT)
    return 1 << int(np.clip(slot_count.bit_length(), *SLOT_BIT_RANGE))


class AutomaticPipeline(NamedTuple):
    """The parameters of a matcher, and the term counts of its choices if an index lacks some."""

    features: str  # a key of `TEXT_KINDS`
    strip_accents: bool
    legal_suffixes: bool
    counts: TermCounts | None = None

    def normalize_texts(self, texts: Texts, context: ExecutionContext) -> PackedStrings:
        return normalize_names(
            texts, context, strip_accents=self.strip_accents, legal_suffixes=self.legal_suffixes
        )

    def index_choices(self, texts: Texts, context: ExecutionContext) -> AutomaticIndex:
        names = self.normalize_texts(texts, context)
        copies = Copies.from_keys(_core.hash_strings(names, context), np.diff(names[1]) == 0)
        return AutomaticIndex(self, names, copies, Cache())


class AutomaticIndex(NamedTuple):
    """Canonical choices. The native index is built on first use, and is not pickled."""

    pipeline: AutomaticPipeline
    names: PackedStrings
    copies: Copies
    cache: Cache

    def match_texts(self, texts: Texts, context: ExecutionContext, k: int | None) -> CsrMatrix:
        """Return each text's `k` best matches as a row, best first."""
        return self.copies.expand_matches(self._search(texts, context, k, False), k)

    def list_candidates(
        self, texts: Texts, context: ExecutionContext, k: int | None
    ) -> NDArray[np.int32]:
        """Return the choices that `match_texts` depends on, in any order and with repeats."""
        sets = np.unique(self._search(texts, context, k, True).columns)
        one_per_row = CsrMatrix(np.arange(len(sets) + 1), sets, np.ones(len(sets), np.float32), 0)
        return self.copies.expand_matches(one_per_row, k).columns

    def group_duplicates(self, linkage: str, context: ExecutionContext) -> NDArray[np.int64]:
        matcher = self._get_matcher(context)
        return self.copies.expand_groups(
            matcher.group_choices(_core.MatchLinkage[linkage.upper()], context)
        )

    def _search(
        self, texts: Texts, context: ExecutionContext, k: int | None, lists_candidates: bool
    ) -> CsrMatrix:
        arrays = self._get_matcher(context).match_texts(
            self.pipeline.normalize_texts(texts, context),
            k=INT32_MAX if k is None else min(k, INT32_MAX),
            lists_candidates=lists_candidates,
            context=context,
        )
        return CsrMatrix(*arrays, len(self.copies.first_members))

    def _get_matcher(self, context: ExecutionContext) -> _core.TextMatcher:
        return self.cache.get_or_build("matcher", lambda: self._build_matcher(context))

    def _build_matcher(self, context: ExecutionContext) -> _core.TextMatcher:
        rows = self.copies.first_members
        table, text_count = self.pipeline.counts or (None, len(rows))
        sizes = np.diff(self.names[1])[rows]
        return _core.TextMatcher(
            self.names,
            rows,
            counts=table,
            slot_count=compute_slot_count(sizes) if table is None else len(table) // 2,
            text_count=text_count,
            lexicon=get_lexicon(),
            kind=TEXT_KINDS[self.pipeline.features],
            context=context,
        )

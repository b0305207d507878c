"""The fitted state of one group, and the assignment of texts to its clusters."""

from typing import NamedTuple

import numpy as np

from fuzzytext._arrays.points import Panel, multiply
from fuzzytext._arrays.texts import Texts
from fuzzytext._arrays.types import Float32Array
from fuzzytext._io.records import register_record
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.cluster.centers import Centers
from fuzzytext.features.embedding import Embedder
from fuzzytext.text_clusterer.boilerplate import Boilerplate
from fuzzytext.text_clusterer.encoding import ClusterTextEncoder, EncodedTexts


@register_record
class ClusterGroupModel(NamedTuple):
    boilerplate: Boilerplate
    encoder: ClusterTextEncoder
    centers: Float32Array  # a unit row for each cluster
    m: float  # the fuzzifier
    # A text is in no cluster if its best cosine times its coverage is below this.
    min_similarity: float

    def encode_texts(
        self, texts: Texts, embedder: Embedder | None, context: ExecutionContext
    ) -> EncodedTexts:
        texts = self.boilerplate.remove_from(texts)
        embeddings = embedder.embed_texts(texts, context) if embedder else None
        return self.encoder.encode_texts(texts, embeddings, context)

    def compute_memberships(
        self, encoded: EncodedTexts, centers: Centers, context: ExecutionContext
    ) -> Float32Array:
        """Return memberships, with a zero row for a text that is in no cluster.

        `centers` is `make_fuzzy_centers(self.centers)`, which the caller caches.
        """
        memberships = centers.compute_memberships(encoded.points, self.m, context)
        memberships[encoded.points.squared_norms == 0] = 0
        if self.min_similarity:
            cosines = multiply(encoded.rows, centers.sums, context).values.max(axis=1)
            memberships[cosines * encoded.coverage < self.min_similarity] = 0
        return memberships

    def build_word_centers(self) -> Panel | None:
        """Return term-major unit centres over the word columns, plus a zero for unseen words."""
        if self.encoder.word_vectorizer is None:
            return None
        word_centers = self.centers[:, : self.encoder.word_vectorizer.n_features_out_]
        norms = np.maximum(np.linalg.norm(word_centers, axis=1), 1e-30)
        return Panel.from_array(np.pad(word_centers.T / norms, ((0, 1), (0, 0))))


def make_fuzzy_centers(centers: Float32Array) -> Centers:
    return Centers.from_sums(Panel.from_array(centers.T), "cosine")

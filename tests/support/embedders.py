"""A small deterministic embedder, which needs no model and no network."""

import re
import zlib

import numpy as np

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class WordEmbedder:
    """Sums a seeded random vector for each word, and records the texts that it receives.

    The words of each string in `synonyms` share one vector, so texts can be similar without
    sharing a word. Like a real model, it adds the same offset to every text.
    """

    def __init__(self, synonyms=(), *, dimension=48, seed=0):
        self.concept_by_word = {word: group for group in synonyms for word in group.split()}
        self.dimension = dimension
        self.seed = seed
        self.embedded_texts = []

    def encode(self, texts):
        self.embedded_texts.extend(texts)
        return np.array([self._embed_text(text) for text in texts], np.float32)

    def _embed_text(self, text):
        words = re.findall(r"\w+", text.casefold())
        concepts = ["", *(self.concept_by_word.get(word, word) for word in words)]
        return sum(map(self._make_vector, concepts))

    def _make_vector(self, concept):
        rng = np.random.default_rng([self.seed, zlib.crc32(concept.encode())])
        return rng.normal(size=self.dimension)

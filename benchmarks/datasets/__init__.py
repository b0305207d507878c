"""Corpora, synthetic substitutes for them, and seeded corruption of texts and names."""

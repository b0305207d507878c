"""Fuzzy ART and Fuzzy ARTMAP."""

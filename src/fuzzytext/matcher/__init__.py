"""Fuzzy matching and deduplication of one column of text."""

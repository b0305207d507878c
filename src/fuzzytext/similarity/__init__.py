"""Cosine similarity of sparse rows."""

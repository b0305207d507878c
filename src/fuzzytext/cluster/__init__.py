"""Clustering the rows of a matrix."""

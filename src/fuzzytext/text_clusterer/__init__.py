"""Clustering of raw text."""

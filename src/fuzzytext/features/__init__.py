"""Text vectorization and term weighting."""

"""Feature selection: supervised and unsupervised term scores, and selectors."""

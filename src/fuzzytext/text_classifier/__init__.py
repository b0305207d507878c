"""Classification of raw text."""

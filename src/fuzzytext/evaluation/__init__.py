"""Cross-validation, classification scores and top terms."""

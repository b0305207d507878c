"""Record linkage and deduplication of tables."""

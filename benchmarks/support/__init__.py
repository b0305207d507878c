"""Measurement, table output and peer adapters, shared by the benchmark commands."""

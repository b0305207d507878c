"""Conversion of state saved in released model formats."""

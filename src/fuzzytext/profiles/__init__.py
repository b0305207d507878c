"""Ranked n-gram profiles."""

"""Estimator base classes, saved state, result types and calibration."""

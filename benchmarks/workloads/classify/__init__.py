"""Workloads for the classifiers that take matrices."""

from . import lvq, neighbors, rbf

WORKLOADS = [*lvq.WORKLOADS, *neighbors.WORKLOADS, *rbf.WORKLOADS]

"""LVQ, compared with the C implementation in R's `class` package."""

import shutil
import subprocess
import tempfile
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ...support.peers import UnavailableError
from ...support.workload import Workload
from .neighbors import load_matrices

EPOCH_COUNT, LEARNING_RATE, WINDOW = 5, 0.03, 0.3
# Loads the rows and the class means once, then trains once for each line on stdin.
R_SCRIPT = f"""
library(class)
arguments <- commandArgs(TRUE)
shape <- as.integer(arguments[2:3])
table <- matrix(readBin(arguments[1], "double", prod(shape)), shape[1], byrow = TRUE)
x <- table[, -1]
labels <- factor(table[, 1])
start <- list(x = rowsum(x, labels) / tabulate(labels), cl = factor(levels(labels), levels(labels)))
requests <- file("stdin", "r")
repeat {{
  cat("done\\n")
  flush(stdout())
  if (length(readLines(requests, 1)) == 0) break
  lvq2(x, labels, start, niter = {EPOCH_COUNT} * nrow(x), alpha = {LEARNING_RATE}, win = {WINDOW})
}}
"""


@lru_cache(maxsize=1)
def load_factors(dataset, size):
    from sklearn.decomposition import TruncatedSVD

    X, labels, _ = load_matrices(dataset, size)
    return TruncatedSVD(100, n_iter=2, random_state=0).fit_transform(X), labels


def prepare_lvq(data, n_jobs):
    from fuzzytext import LVQ

    options = {"learning_rate": LEARNING_RATE, "window": WINDOW, "n_epochs": EPOCH_COUNT}
    return partial(LVQ(metric="euclidean", n_jobs=n_jobs, **options).fit, *data[:2])


def prepare_r_lvq(data):
    """Start an R process on the densified rows. It exits when its stdin is closed."""
    if not shutil.which("Rscript"):
        raise UnavailableError("needs Rscript")
    X = data[0].toarray() if hasattr(data[0], "toarray") else data[0]
    table = np.column_stack([data[1], X]).astype(np.float64)
    with tempfile.TemporaryDirectory() as directory:
        script_path, table_path = Path(directory, "lvq.R"), Path(directory, "rows")
        script_path.write_text(R_SCRIPT)
        table.tofile(table_path)
        command = ["Rscript", script_path, table_path, *map(str, table.shape)]
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        if not process.stdout.readline():
            raise UnavailableError("needs R's class package")

    def run_training():
        process.stdin.write(b"\n")
        if not process.stdout.readline():
            raise RuntimeError(f"Rscript exited during training with status {process.wait()}")

    return run_training


DATASETS = ("20newsgroups",)
PEERS = {"R class": prepare_r_lvq}
WORKLOADS = [
    Workload(
        "LVQ2.1 fit, 2,000 terms",
        DATASETS,
        partial(load_matrices, max_features=2000),
        prepare_lvq,
        PEERS,
    ),
    Workload("LVQ2.1 fit, 100 factors", DATASETS, load_factors, prepare_lvq, PEERS),
]

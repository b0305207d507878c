"""Speed, memory and accuracy of fuzzytext, compared with peer libraries.

    datasets/     corpora, and the synthetic and corrupted texts made from them
    support/      timing, tables, and adapters for the peers
    workloads/    the timed operations, one module for each source package
    papers/       the experiments of the source papers

The modules in this directory are commands, such as `python -m benchmarks.ratios`, apart from
`asv_suites`. docs/performance.md describes them.

The peer interpreter (see `support.peers`) imports `datasets`, `support` and `workloads` under
Python 3.13, without fuzzytext. Those packages therefore use no newer syntax, and import fuzzytext
and the peers inside the functions that need them.
"""

import os

# These variables override OpenBLAS's CPU detection, which would slow the peers.
for _variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_variable, None)

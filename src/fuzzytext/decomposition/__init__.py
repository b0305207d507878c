"""Matrix decompositions: LSI, concept decomposition and Poisson NMF."""

"""Language identification. Nothing here imports SciPy or scikit-learn."""

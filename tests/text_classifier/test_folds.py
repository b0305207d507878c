import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fuzzytext._arrays.texts import read_texts
from fuzzytext._runtime.context import make_context
from fuzzytext.text_classifier.folds import find_duplicate_groups, find_duplicates


@pytest.mark.usefixtures("isa")
def test_duplicates_and_near_duplicates_are_grouped(n_jobs):
    context, long = make_context(n_jobs), "é" * 200
    texts = ["Straße  a", "\tSTRASSE a\n", "straßea", "", " ", long, long + "x", long.upper()]
    assert find_duplicates(read_texts(texts), context).tolist() == [0, 0, 2, 3, 3, 5, 6, 5]
    others = [str(i % 2500) for i in range(5000)]
    assert_array_equal(
        find_duplicate_groups(read_texts(texts + others), context),
        [0, 0, 2, 3, 3, 5, 5, 7, *(8 + np.arange(5000) % 2500)],
    )

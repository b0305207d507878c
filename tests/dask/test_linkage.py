"""Record linkage on partitions equals its single-machine result."""

from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from support.partitions import split_partitions

import fuzzytext as ft
from fuzzytext import dask as fd

pytestmark = pytest.mark.usefixtures("synchronous_scheduler")

EXAMPLES = Path(__file__).parents[2] / "examples"
FIELDS = {"full_name": "name", "address": "street", "telephone": "phone", "born": "birth_date"}


@pytest.fixture(scope="module")
def tables():
    choices, queries = (pd.read_csv(EXAMPLES / f"{name}.csv") for name in ("customers", "signups"))
    # The repeated queries compete for their choices from different partitions.
    return choices, pd.concat([queries, queries[:5]], ignore_index=True)


@pytest.mark.parametrize(
    ("parameters", "k"),
    [({}, 1), ({"threshold": 0}, 3), ({"threshold": 0.01}, None), ({"one_to_one": True}, 1)],
)
def test_links_equal_local_links(tables, parameters, k):
    choices, queries = tables
    linker = ft.RecordLinker(FIELDS, **parameters).fit(choices, queries)
    expected = linker.match(queries, k)
    assert len(expected.query) > 10
    for partitions in (dd.from_pandas(queries, npartitions=4), split_partitions(queries)):
        actual = fd.gather(fd.match(linker, partitions, k=k))
        assert actual.shape == expected.shape
        for name, values in expected.to_dict().items():
            assert_array_equal(actual.to_dict()[name], values, strict=True)


def test_invalid_arguments_name_the_remedy(tables):
    choices, queries = tables
    linker, frame = ft.RecordLinker(FIELDS), dd.from_pandas(queries, npartitions=2)
    with pytest.raises(NotFittedError, match="call fit first"):
        fd.match(linker, frame)
    linker.fit(choices, queries)
    with pytest.raises(TypeError, match="pass them to its fit"):
        fd.match(linker, frame, frame)
    with pytest.raises(TypeError, match="from_pandas"):
        fd.match(linker, queries)
    with pytest.raises(ValueError, match=r"partition \d of queries: .* no column 'born'"):
        fd.gather(fd.match(linker, frame.drop(columns="born")))

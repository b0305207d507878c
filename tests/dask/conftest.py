import dask
import pytest


@pytest.fixture
def synchronous_scheduler():
    """Run Dask tasks in the test's thread. test_distributed.py covers worker processes."""
    with dask.config.set(scheduler="synchronous"):
        yield

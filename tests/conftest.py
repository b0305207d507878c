import os

import pytest
from hypothesis import HealthCheck, settings

from fuzzytext._runtime import instruction_sets

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the tests marked quick")


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: part of a short run that calls every kernel")
    config.addinivalue_line(
        "markers", "unsanitized: skipped under sanitizers, which change memory use and timing"
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        deselected = [item for item in items if not item.get_closest_marker("quick")]
        items[:] = [item for item in items if item.get_closest_marker("quick")]
        config.hook.pytest_deselected(items=deselected)


def pytest_runtest_setup(item):
    if "FUZZYTEXT_SANITIZER" in os.environ and item.get_closest_marker("unsanitized"):
        pytest.skip("cannot work under a sanitizer")


@pytest.fixture(params=instruction_sets.SUPPORTED, ids=lambda isa: isa.name)
def isa(request, monkeypatch):
    """Run the test on each instruction set that this CPU supports."""
    monkeypatch.setattr(instruction_sets, "active", request.param)


@pytest.fixture(params=[1, 2, 5])
def n_jobs(request):
    return request.param

"""Workloads for each source package. Every module here lists its workloads in `WORKLOADS`."""

import importlib
import pkgutil
from functools import cache


@cache
def discover_workloads():
    """Return every workload, keyed by "module: name"."""
    return {
        f"{module.name}: {workload.name}": workload
        for module in pkgutil.iter_modules(__path__)
        for workload in importlib.import_module(f"{__name__}.{module.name}").WORKLOADS
    }

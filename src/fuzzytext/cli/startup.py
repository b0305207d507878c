"""Process-wide settings that shorten start-up and exit. Only the executable applies them."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

lazy import numpy as np

# Module-level imports in these packages, and fuzzytext's imports of them, become lazy. They import
# many modules that no command uses, such as scipy.stats, joblib and numpy.f2py. Any other import
# may have a required side effect, such as `register_record`.
LAZY_PACKAGES = frozenset({"numpy", "scipy", "sklearn"})
# No command uses these through the array API. Importing them loads about 200 modules.
UNUSED_NUMPY_SUBMODULES = frozenset({"f2py", "ma", "polynomial", "testing"})
# With the default threshold, the collector repeatedly traverses the objects that imports create.
GC_THRESHOLD = 200_000


def configure_process() -> None:
    """Configure imports, BLAS and the garbage collector for running one command."""
    sys.meta_path.insert(0, _LazyImportFinder)
    # OpenBLAS threads busy-wait at start-up, and the estimators limit BLAS to one thread anyway.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(GC_THRESHOLD)
    # Skip the collections at exit: the operating system reclaims that memory.
    atexit.register(_skip_final_collection)


def _skip_final_collection() -> None:
    # PyTorch's extension modules would report the frozen objects as leaks on standard error.
    if "torch" not in sys.modules:
        gc.freeze()


class _LazyImportFinder:
    """Finds the modules of fuzzytext and `LAZY_PACKAGES`, and gives them a `_LazyImportLoader`."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in {"fuzzytext", *LAZY_PACKAGES}:
            return None
        finders = (finder for finder in sys.meta_path if finder is not _LazyImportFinder)
        spec = next(
            filter(None, (finder.find_spec(name, path, target) for finder in finders)), None
        )
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = _LazyImportLoader(name, spec.loader.path)
        return spec


class _LazyImportLoader(SourceFileLoader):
    """Acts as its module's `__lazy_modules__` (PEP 810): the names that are imported lazily."""

    def exec_module(self, module: ModuleType) -> None:
        if self.name.endswith(".array_api_compat.numpy"):
            _hide_numpy_submodules()
        vars(module)["__lazy_modules__"] = self
        super().exec_module(module)

    def __contains__(self, imported: object) -> bool:
        return any(str(name).partition(".")[0] in LAZY_PACKAGES for name in (self.name, imported))


def _hide_numpy_submodules() -> None:
    """Remove `UNUSED_NUMPY_SUBMODULES` from `numpy.__all__` and `dir(numpy)`.

    The copies of `array_api_compat.numpy` in SciPy and scikit-learn read every listed attribute of
    NumPy, which imports each submodule. The removed submodules remain importable and accessible.
    """
    np.__all__[:] = [name for name in np.__all__ if name not in UNUSED_NUMPY_SUBMODULES]
    vars(np).get("__numpy_submodules__", set()).difference_update(UNUSED_NUMPY_SUBMODULES)

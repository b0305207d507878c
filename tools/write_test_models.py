"""Write the model fixtures that the current format's directory lacks, with their outputs.

Later releases must load these files, so use `--all`, which rewrites them, only for a model format
that was never released.
"""

import argparse
import json
import sys
from pathlib import Path

TEST_DIRECTORY = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TEST_DIRECTORY))

from support import estimators  # noqa: E402
from support.model_variants import VARIANTS, compute_fixture_outputs, fit_variant, load_fixture  # noqa: E402

import fuzzytext  # noqa: E402
from fuzzytext._io.model_file import FORMAT_VERSION  # noqa: E402


def write_fixture(name: str, path: Path) -> None:
    """Save the model `name`, and record the outputs of the loaded copy to 7 significant digits."""
    fuzzytext.save(fit_variant(name) if name in VARIANTS else estimators.fit_model(name), path)
    outputs = compute_fixture_outputs(name, load_fixture(path))
    rounded = json.loads(json.dumps(outputs), parse_float=lambda text: float(f"{float(text):.7g}"))
    path.with_suffix(".json").write_text(json.dumps(rounded) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="also rewrite existing fixtures")
    overwrite = parser.parse_args().all
    output_directory = TEST_DIRECTORY / "models" / str(FORMAT_VERSION)
    output_directory.mkdir(exist_ok=True)
    for name in [*estimators.MODELS, *VARIANTS]:
        path = output_directory / f"{name}.model"
        if overwrite or not path.exists():
            write_fixture(name, path)
            print(path.name)


if __name__ == "__main__":
    main()

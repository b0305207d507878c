"""Write docs/api.md from the signatures and docstrings of the public names."""

import inspect
import re
import textwrap
from annotationlib import Format
from pathlib import Path

import fuzzytext
from fuzzytext._base.state import Persistable

PAGE = Path(__file__).parent.parent / "docs" / "api.md"
SECTIONS = {
    "Jobs": ("matcher", "text_classifier", "text_clusterer", "linkage", "language", "_native"),
    "Features and similarity": ("features", "similarity", "profiles"),
    "Term selection": ("selection",),
    "Classifiers": ("classify", "art"),
    "Clustering and concepts": ("cluster", "decomposition", "metrics"),
    "Results, files and the runtime": ("_base", "persistence", "_runtime"),
}
# Called by other packages, not by users.
INTERNAL_METHODS = ("score_rows", "compute_term_weights")
MODULES = ("report", "dask", "compat")
# Compiled functions do not show their signatures.
SIGNATURES = {"detect_language": "(text, *, missing='error')"}


def format_signature(name, value):
    """Return the signature without its annotations."""
    if name in SIGNATURES:
        return name + SIGNATURES[name]
    # Evaluating the annotations would fail on names that exist only for type checking.
    annotated = inspect.signature(value, annotation_format=Format.STRING)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in annotated.parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return name + re.sub(r"<class '(.*?)'>", r"\1", str(inspect.Signature(parameters)))


def format_docstring(value):
    """Convert the numpydoc docstring of `value` to Markdown."""
    summary, *sections = re.split(
        r"^(\w+)\n-+\n", inspect.cleandoc(value.__doc__ or ""), flags=re.M
    )
    paragraphs = ["\n\n".join(" ".join(block.split()) for block in summary.strip().split("\n\n"))]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        items = []
        for heading, text in re.findall(r"^(\S.*)((?:\n +.*)*)", body, flags=re.M):
            names, _, type_name = heading.partition(" : ")
            items.append(
                " ".join(
                    [f"- `{names}`", *([f"({type_name})"] if type_name else []), *text.split()]
                )
            )
        paragraphs.append(f"{title}:\n\n" + "\n".join(items))
    return "\n\n".join(paragraphs)


def find_public_methods(cls):
    """Return the documented methods that fuzzytext defines, except the `Persistable` interface."""
    documented = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("fuzzytext."):
            documented |= {
                name: value
                for name, value in vars(base).items()
                if inspect.isfunction(value) and value.__doc__
            }
    return {
        name: value
        for name, value in documented.items()
        if not name.startswith(("_", "set_"))
        and not hasattr(Persistable, name)
        and name not in INTERNAL_METHODS
    }


def format_entry(name, value):
    is_class = inspect.isclass(value)
    # compat's parameters are scikit-learn's, and change with its version.
    declaration = (
        name if value.__module__.startswith("fuzzytext.compat") else format_signature(name, value)
    )
    lines = textwrap.fill(declaration, 100, subsequent_indent="    ")
    paragraphs = [f"### {name}", f"```\n{lines}\n```", format_docstring(value)]
    if is_class and (public_methods := find_public_methods(value)):
        method_lines = (
            f"- `{format_signature(key, method)}` {' '.join(format_docstring(method).split())}"
            for key, method in public_methods.items()
        )
        paragraphs.append("Methods:\n\n" + "\n".join(method_lines))
    return "\n\n".join(filter(None, paragraphs))


def render_page():
    public = {name: getattr(fuzzytext, name) for name in sorted(fuzzytext.__all__, key=str.lower)}
    sections = {title: [] for title in SECTIONS}
    for name, value in public.items():
        package = value.__module__.split(".")[1]
        [title] = (title for title, packages in SECTIONS.items() if package in packages)
        sections[title].append(format_entry(name, value))
    for name in MODULES:
        module = getattr(fuzzytext, name)
        sections[f"fuzzytext.{name}"] = [
            format_entry(key, getattr(module, key)) for key in sorted(module.__all__, key=str.lower)
        ]
    paragraphs = [
        "# API reference",
        "Written from the docstrings by `python tools/make_api_reference.py`. Every estimator "
        "also has scikit-learn's `get_params` and `set_params`.",
    ]
    for title, entries in sections.items():
        paragraphs += [f"## {title}", *entries]
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render_page(), "utf-8")

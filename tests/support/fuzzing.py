"""The targets of `tools/fuzz.py`. Each runs one case from `rng` and logs it with `log_case`."""

import copy
import tempfile
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

import fuzzytext as ft
from fuzzytext._arrays.texts import read_texts
from fuzzytext._io import model_file
from fuzzytext._runtime import instruction_sets
from fuzzytext.persistence.serialization import encode_model
from support import estimators
from support.samples import EDGE_CASE_CHARACTERS

INTEGERS = [0, 1, -1, 2, 3, 15, 16, 17, 33, 255, 256, 65536, 2**31 - 1, -(2**31), 2**32, 2**63 - 1]
REALS = [0.0, -1.0, 0.5, 1e-45, 1e-30, 1e30, 3e38, 1e300, np.inf, -np.inf, np.nan]
DTYPES = ["?", "i1", "u1", "i2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


@cache
def get_fitted_models():
    return {model_name: estimators.fit_model(model_name) for model_name in estimators.MODELS}


def select_instruction_set(rng):
    instruction_sets.active = rng.choice(instruction_sets.SUPPORTED)


def make_text(rng):
    fragment_makers = [
        lambda: rng.choice(EDGE_CASE_CHARACTERS),
        lambda: rng.choice(EDGE_CASE_CHARACTERS) * rng.choice([2, 15, 31, 64, 257]),
        lambda: chr(rng.randrange(rng.choice([0x80, 0x100, 0x3400, 0x10000, 0x110000]))),
        lambda: "".join(rng.choices("abAB _'", k=rng.randrange(70))),
        lambda: rng.choice(["ﷺ", "http://a.b/", "a@b.c", " Ltd", *estimators.WORDS]),
    ]
    return "".join(rng.choice(fragment_makers)() for _ in range(rng.choice([0, 1, 2, 5, 30])))


def make_bytes(rng):
    data = bytearray(make_text(rng).encode("utf-8", "surrogatepass"))
    for _ in range(rng.choice([0, 0, 1, 5]) if data else 0):
        data[rng.randrange(len(data))] = rng.choice(b"\x80\xbf\xc0\xc2\xe0\xed\xf0\xf4\xf5\xff")
    return bytes(data[: rng.choice([None, -1])])


def make_unpadded_buffer(data):
    """Return a buffer without Arrow's padding, which would hide an overrun."""
    return pa.py_buffer(np.frombuffer(data, np.uint8).copy())


def make_string_array(items):
    offsets = np.cumsum([0, *map(len, items)], dtype=np.int32)
    buffers = [None, make_unpadded_buffer(offsets), make_unpadded_buffer(b"".join(items))]
    return pa.Array.from_buffers(pa.string(), len(items), buffers)


def fuzz_scanner(rng, log_case):
    """Check that no text model crashes, and that instruction sets count the same terms."""
    texts = [make_text(rng) for _ in range(rng.randint(1, 5))] + ["tea pot " * 20]
    column = make_string_array([make_bytes(rng) for _ in texts])
    min_n = rng.randint(1, 4)
    settings = {
        "ngram_range": (min_n, min_n + rng.choice([0, 1, 4, 12])),
        "lowercase": rng.random() < 0.7,
        "stop_words": rng.choice([None, ["tea", "a"]]),
    }
    analyzer = rng.choice(["word", "char", "char_wb", "byte"])
    vectorizer = ft.Vectorizer(
        analyzer,
        weighting="nnn",
        n_features=rng.choice([None, 1, 97]),
        strip_accents=rng.random() < 0.5,
        **settings,
    )
    log_case(f"{vectorizer!r} on {texts!a}"[:600])
    for source in texts, column:
        results = []
        for _ in range(2):
            select_instruction_set(rng)
            with suppress(ValueError):
                results += [vectorizer.fit_transform(source), vectorizer.transform(source)]
        assert all((result != results[0]).nnz == 0 for result in results)
        with suppress(ValueError):
            compat_class = rng.choice([ft.compat.CountVectorizer, ft.compat.HashingVectorizer])
            accents = rng.choice([None, "ascii", "unicode"])
            compat_class(analyzer=analyzer, strip_accents=accents, **settings).fit_transform(source)
        model_name = rng.choice(list(estimators.TEXT_MODELS))
        X = estimators.as_input(model_name, texts)
        X = X | {"text": source} if isinstance(X, dict) else source
        estimators.compute_outputs(get_fitted_models()[model_name], X)
    text = "".join(texts[:-1])
    ft.ngram_profile(text, unit=rng.choice(["char", "byte"]))
    ft.detect_language(text)
    assert all(0 <= a < b <= len(text) for a, b, _ in ft.LanguageIdentifier().spans(text))


def fuzz_arrow(rng, log_case):
    """Check that every layout round-trips, and that corruption which Arrow accepts is rejected."""
    items = [make_bytes(rng) if rng.random() < 0.8 else None for _ in range(rng.randint(1, 20))]
    binary, string, index = rng.choice(
        [
            (pa.binary(), pa.string(), np.int32),
            (pa.large_binary(), pa.large_string(), np.int64),
            (pa.binary_view(), pa.string_view(), np.int32),
        ]
    )
    buffers = [
        buffer and make_unpadded_buffer(buffer) for buffer in pa.array(items, binary).buffers()
    ]
    if is_damaged := rng.random() < 0.4:
        numbers = np.frombuffer(buffers[1], index).copy()
        # Keep the last offset valid: it is the only record of the data buffer's length.
        numbers[rng.randrange(len(items) if len(numbers) % 4 else len(numbers) - 1)] = rng.choice(
            INTEGERS[:-2]
        )
        buffers[1] = make_unpadded_buffer(numbers)
    log_case(f"{len(items)} of {string}, damaged: {is_damaged}")
    try:
        column = pa.Array.from_buffers(string, len(items), buffers)
    except pa.ArrowException, ValueError:
        return
    if rng.random() < 0.4:
        dictionary_indices = [
            rng.choice([None, *range(len(items))]) for _ in range(rng.randrange(20))
        ]
        width = rng.choice(["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64"])
        column = pa.DictionaryArray.from_arrays(
            pa.array(dictionary_indices, width), column, safe=False
        )
        items = [
            None if item_index is None else items[item_index] for item_index in dictionary_indices
        ]
    if not is_damaged:
        start, cut, stop = sorted(rng.randint(0, len(items)) for _ in range(3))
        chunks = [column[start:cut], column[:0], column[cut:stop]]
        column, items = (
            rng.choice([column[start:stop], pa.chunked_array(chunks)]),
            items[start:stop],
        )
    try:
        texts = read_texts(column, "empty")
    except ValueError:
        assert is_damaged
        return
    actual = list(texts)
    assert is_damaged or actual == [(item or b"").decode(errors="replace") for item in items]
    select_instruction_set(rng)
    get_fitted_models()["Vectorizer"].transform(texts)


def mutate_array(rng, array):
    array = np.array(array)
    match rng.randrange(10):
        case 0:
            return array.astype(rng.choice(DTYPES))
        case 1:
            return rng.choice([array.ravel(), array.T, array[None], array.reshape(-1, 1)])
        case 2 | 3 | 4 if array.ndim:
            shape = list(array.shape)
            axis = rng.randrange(array.ndim)
            size = shape[axis]
            shape[axis] = rng.choice([0, 1, size // 2, max(size - 1, 0), size + 1, 2 * size + 17])
            return np.resize(array, shape)
        case 5 if array.ndim:
            return array[::-1].copy()
    if array.size:
        value = np.array(rng.choice(REALS if array.dtype.kind == "f" else INTEGERS))
        indices = [
            rng.choice([0, -1, rng.randrange(array.size)]) for _ in range(rng.choice([1, 9]))
        ]
        array.flat[slice(None) if rng.random() < 0.2 else indices] = value.astype(array.dtype)
    return array


MATRIX_FUNCTIONS = [
    *(ft.top_k, ft.similar_pairs, ft.cosine_similarity, ft.document_frequency),
    *(ft.term_contribution, ft.term_strength, ft.entropy_rank, ft.related_threshold),
]
LABELLED_FUNCTIONS = [ft.information_gain, ft.chi_square, ft.chi_square_by_class, ft.profile_rank]


def fuzz_matrices(rng, log_case):
    """Check that a possibly corrupt matrix causes at worst an exception, never a crash."""
    n_rows, width = rng.choice([0, 1, 3, 17, 40]), rng.choice([1, 65, *[len(estimators.WORDS)] * 4])
    generator = np.random.default_rng(rng.getrandbits(32))
    dense = generator.integers(1, 4, (n_rows, width)) * rng.choice([1, 1, 1, -1, *REALS[3:8]])
    dense = dense * (generator.random(dense.shape) < rng.choice([0.02, 0.3, 1]))
    X = sparse.csr_array(dense).asformat(rng.choice(["csr", "csr", "csc", "coo", "bsr", "dia"]))
    components = [
        name for name in ("data", "indices", "indptr", "row", "col", "offsets") if hasattr(X, name)
    ]
    changed = rng.sample(components, rng.choice([0, 0, 1, 1, 2]))
    for name in changed:
        with suppress(ValueError, TypeError):
            setattr(X, name, mutate_array(rng, getattr(X, name)))
    labels = generator.integers(3, size=n_rows)
    model_name = rng.choice(list(estimators.MATRIX_MODELS))
    log_case(
        f"{model_name} on {X.format} {dense.shape} up to {dense.max(initial=0)}, changed: {changed}"
    )
    select_instruction_set(rng)
    for call in (
        *estimators.make_method_calls(get_fitted_models()[model_name], X).values(),
        lambda: estimators.compute_outputs(estimators.fit_model(model_name, X, labels), X),
        partial(rng.choice(MATRIX_FUNCTIONS), X),
        partial(rng.choice(LABELLED_FUNCTIONS), X, labels),
    ):
        with suppress(Exception):
            call()


def iter_nodes(node, path=()):
    """Yield `(container, key, path)` for each mutable value in a model description."""
    for key in node if isinstance(node, dict) else range(min(len(node), 6)):
        if key not in ("estimator", "record", "fields", "array", "parameters", "state"):
            yield node, key, (*path, key)
        if isinstance(node[key], dict | list):
            yield from iter_nodes(node[key], (*path, key))


def mutate_value(rng, value):
    if isinstance(value, list) and rng.random() < 0.8:
        return rng.choice([value[:-1], value[:1], [], value * 2, value * 40, value[::-1]])
    if type(value) is int and rng.random() < 0.8:
        return rng.choice([value - 1, value + 1, 2 * value, *INTEGERS])
    if type(value) is float and rng.random() < 0.8:
        return rng.choice(REALS)
    words = ["", "auto", "char", "byte", "euclidean", "kl", "cosine", "nnn", "float64", "int8"]
    return rng.choice([None, True, False, [], rng.choice(INTEGERS), rng.choice(REALS), *words])


def resize_dimension(rng, description, arrays):
    """Change one dimension nearly everywhere, which gets past checks that two shapes agree."""
    old_size = rng.choice([size for array in arrays.values() for size in array.shape] or [0])
    new_size = rng.choice([0, 1, old_size // 2, old_size + 1, old_size + 40])
    for name, array in arrays.items():
        if rng.random() < 0.9:
            arrays[name] = np.resize(
                array, [new_size if size == old_size else size for size in array.shape]
            )
    for node, key, _ in iter_nodes(description):
        if type(node[key]) is int and node[key] == old_size and rng.random() < 0.8:
            node[key] = new_size
    return f"sizes of {old_size} to {new_size}"


def fuzz_loader(rng, log_case):
    """Check that a mutated model with a valid checksum may raise, but never crashes."""
    model_name = rng.choice(list(estimators.MODELS))
    description, arrays = encode_model(get_fitted_models()[model_name])
    for _ in range(rng.choice([1, 1, 2, 3])):
        if arrays and rng.random() < 0.2:
            log_case(f"{model_name}: {resize_dimension(rng, description, arrays)}")
        elif arrays and rng.random() < 0.6:
            name = rng.choice(list(arrays))
            before, arrays[name] = arrays[name], mutate_array(rng, arrays[name])
            paths = [
                path
                for container, key, path in iter_nodes(description)
                if container[key] == {"array": name}
            ]
            after = arrays[name]
            log_case(
                f"{model_name} {paths}: {before.dtype}{before.shape} to {after.dtype}{after.shape}"
            )
        else:
            node, key, path = rng.choice(list(iter_nodes(description)))
            node[key] = copy.deepcopy(mutate_value(rng, node[key]))
            log_case(f"{model_name} {path}: {node[key]!a}"[:200])
    select_instruction_set(rng)
    with tempfile.TemporaryDirectory() as directory:
        model_file.write_model(Path(directory, "model"), description, arrays)
        try:
            model = ft.load(Path(directory, "model"))
        except ValueError:
            return
    X = estimators.as_input(model_name, estimators.QUERIES)
    calls = [lambda: model.explain(X[0]), lambda: model.spans(X[0]), lambda: model.detect(X[0])]
    calls += [lambda: model.rules(), lambda: model.get_feature_names_out()]
    calls += [lambda: model.inverse_transform(model.transform(X))]
    with suppress(Exception):
        calls += estimators.make_method_calls(model, X).values()
    for call in (
        *calls,
        lambda: model.partial_fit(X, estimators.LABELS[: len(estimators.QUERIES)]),
    ):
        with suppress(Exception):
            call()


TARGETS = {
    "scanner": fuzz_scanner,
    "arrow": fuzz_arrow,
    "sparse": fuzz_matrices,
    "loader": fuzz_loader,
}

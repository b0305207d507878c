from fuzzytext._native._stubs.types import ExecutionContext, Int32Array, Int64Array, StringArrays
from fuzzytext._native._texts import Texts

max_profile_ngram_length: int

class ProfileOptions:
    def __init__(
        self, size: int, min_n: int, max_n: int, uses_bytes: bool, skip_top: int
    ) -> None: ...

def make_profiles(
    options: ProfileOptions, texts: Texts, context: ExecutionContext
) -> tuple[StringArrays, Int64Array]: ...

class ProfileTable:
    def __init__(
        self, options: ProfileOptions, ngrams: StringArrays, offsets: Int64Array
    ) -> None: ...
    def compute_distances(
        self, texts: Texts, context: ExecutionContext
    ) -> tuple[Int32Array, Int32Array, Int64Array]: ...

from collections.abc import Callable

from fuzzytext._native._core import LanguageModel

class Detector:
    def __init__(
        self,
        model: LanguageModel,
        isa: int,
        codes: tuple[str, ...],
        min_confidence: float,
        convert_text: Callable[[object], str],
    ) -> None: ...
    def detect(self, text: str) -> str: ...

def detect_language(text: str, *, missing: str = "error") -> str: ...

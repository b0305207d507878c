"""Language scoring, and the letter model from which n-gram scores are derived."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from math import exp, log, sqrt
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from fuzzytext.reference.features import hash_term
from fuzzytext.reference.language_reading import NoisyTextReader, Reading, split_words
from fuzzytext.reference.text import is_unspaced

STEPS_PER_NAT = 8
ORDER = 5


def get_score_cap(word: str) -> int:
    return STEPS_PER_NAT * (3 if is_unspaced(word[0]) and word < "\u2000" else 8)


def hash_ngram(ngram: str) -> int:
    key = 0x2545F4914F6CDD1D
    for char in ngram:
        key = (key + ord(char)) * 0x9E3779B97F4A7C15 % 2**64
        key ^= key >> 29
    return key


def look_up_scores(
    table: Sequence[NDArray[np.uint8]], key: int, n_languages: int
) -> NDArray[np.int64] | None:
    """Return the key's score in each language, or None if the table lacks it."""
    buckets, postings, rows = table
    bucket = buckets.reshape(-1, 64)[(key >> 32) * (len(buckets) // 64) >> 32]
    fingerprints, first = bucket[:40].view("<u2").tolist(), int(bucket[40:44].view("<u4")[0])
    if key % 2**16 not in fingerprints:
        return None
    slot, ends = fingerprints.index(key % 2**16), [0, *bucket[44:].tolist()]
    pairs = postings.reshape(-1, 2)[first + ends[slot] : first + ends[slot + 1]]
    if len(pairs) == 0:
        return None
    scores = np.zeros(n_languages, np.int64)
    if pairs[0, 0] == 255:
        width = -(-n_languages // 32) * 32
        scores[:] = rows.view(np.int8).reshape(-1, width)[pairs[1].view("<u2")[0], :n_languages]
    else:
        scores[pairs[:, 0]] = pairs[:, 1].view(np.int8)
    return scores


def read_bundled_data() -> dict[str, Any]:
    with safe_open(Path(__file__).parents[1] / "language" / "bundled.model", "numpy") as file:
        model_data: dict[str, Any] = json.loads(file.metadata()["fuzzytext"])["model"]
        for table in ("words", "ngrams"):
            model_data[table] = [
                file.get_tensor(f"{table}.{part}") for part in ("buckets", "postings", "rows")
            ]
    return model_data


class LanguageIdentifier:
    """Scores the whole text, without sampling. Per-language arrays end with junk and noise."""

    def __init__(
        self,
        languages: Collection[str] | None = None,
        min_confidence: float = 0.1,
        model_data: Mapping[str, Any] | None = None,
    ) -> None:
        self.model_data = model_data or read_bundled_data()
        self.min_confidence = min_confidence
        codes = self.model_data["languages"]
        self.priors = np.array(self.model_data["priors"], float)
        self.allowed = np.zeros(len(self.priors), bool)
        self.allowed[: len(codes)] = [languages is None or code in languages for code in codes]
        self.classes_ = np.array(codes)[self.allowed[: len(codes)]]
        if languages is not None:
            self.priors[self.allowed] = self.priors[: len(codes)].max()
        self.aliases = {
            i: codes.index(code[:-5])
            for i, code in enumerate(codes)
            if languages
            and re.search("-[A-Z][a-z]{3}$", code)
            and code[:-5] in languages
            and code not in languages
            and not (code == "sr-Latn" and {"bs", "hr"} & set(languages))
        }

    def look_up_word(self, word: str) -> NDArray[np.int64] | None:
        return look_up_scores(self.model_data["words"], hash_term(word.encode()), len(self.priors))

    def sum_listed_scores(self, words: Sequence[str]) -> NDArray[np.int64]:
        entries = (entry for entry in map(self.look_up_word, words) if entry is not None)
        return sum(entries, np.zeros(len(self.priors), np.int64))

    def read_text(self, text: str) -> Reading:
        if not (rules := self.model_data.get("reading_rules")):
            return Reading(split_words(text))
        candidates = [*self.classes_, *(self.model_data["languages"][i] for i in self.aliases)]
        has_both_scripts = len({code in rules["non_latin_languages"] for code in candidates}) == 2
        return NoisyTextReader(
            rules, lambda word: self.look_up_word(word) is not None, has_both_scripts
        ).read(text)

    def estimate_fit_probability(self, words: Sequence[str], language: int) -> float:
        """Return the probability that `words` are in `language`, and not in an unknown one."""
        expected_scores = self.model_data.get("expected_scores")
        if not expected_scores or not expected_scores[language] or len(words) <= 2:
            return 1
        total = self.sum_listed_scores(words)[language]
        max_total = sum(
            get_score_cap(word) for word in words if self.look_up_word(word) is not None
        )
        coverage = total / STEPS_PER_NAT / len(words) / expected_scores[language]
        listed_fraction = max_total / (8 * STEPS_PER_NAT * len(words))
        agreement = total / max(max_total, 1)
        shortfall = 0.8 - coverage + 2 * sqrt(listed_fraction) * (0.9 - agreement)
        return 0.3 + 0.7 / (1 + exp(4 * (sqrt(min(len(words), 25)) * shortfall - 2.1)))

    def score_ngrams(self, word: str) -> NDArray[np.int64] | None:
        """Return quantized log probabilities minus a constant, or None if no letter is known."""
        padded, n = f" {word[:40]} ", len(self.priors)
        ngrams = [
            padded[i : i + size]
            for size in range(1, ORDER + 1)
            for i in range(len(padded) - size + 1)
        ]
        entries = [
            look_up_scores(self.model_data["ngrams"], hash_ngram(ngram), n) for ngram in ngrams[1:]
        ]
        if all(scores is None for scores in entries[: len(padded) - 2]):
            return None
        return np.asarray(sum(scores for scores in entries if scores is not None))

    def score_text(self, reading: Reading) -> _TextScores | None:
        """Return the scores of each language, or None if no letter is known."""
        words = reading.words
        scores = _TextScores(self, len(words))
        scores.totals += self.sum_listed_scores(words) + self.sum_listed_scores(reading.names) // (
            len(reading.names) + 2
        )
        scores.totals[len(self.model_data["languages"])] += STEPS_PER_NAT * reading.code_nats
        unlisted = [word for word in words if self.look_up_word(word) is None]
        is_known = len(unlisted) < len(words)

        for index, word in enumerate(unlisted):
            if is_known and scores.can_stop_early(remaining_count=len(unlisted) - index):
                return scores
            is_known |= scores.add_unlisted_word(word)
        if not is_known:
            return None

        best_allowed = np.where(self.allowed, scores.compute_logits(), -np.inf).argmax()
        if scores.merge_aliases()[best_allowed] == 0:
            for word in words:
                scores.rescore_word(word)
        return scores

    def compute_probabilities(self, text: str) -> NDArray[np.float64]:
        """Return the probabilities of `classes_`. Noise and excluded languages have the rest."""
        reading = self.read_text(text)
        if (scores := self.score_text(reading)) is None:
            return np.zeros(len(self.classes_))
        logits = scores.compute_logits()
        best = int(np.where(self.allowed, logits, -np.inf).argmax())
        varieties = [best, *(variant for variant, base in self.aliases.items() if base == best)]
        variety = max(varieties, key=lambda language: scores.totals[language])
        fit_probability = self.estimate_fit_probability(reading.words, variety)
        odds = np.exp(logits - logits.max())
        return np.asarray(
            reading.script_probability * fit_probability * odds[self.allowed] / odds.sum()
        )

    def detect(self, text: str) -> str:
        probabilities = self.compute_probabilities(text)
        is_confident = probabilities.max() >= self.min_confidence and probabilities.any()
        return str(self.classes_[probabilities.argmax()]) if is_confident else "und"


class _TextScores:
    """The running per-language totals of one text."""

    def __init__(self, identifier: LanguageIdentifier, word_count: int) -> None:
        self.identifier, self.word_count = identifier, word_count
        self.totals = np.zeros(len(identifier.priors))
        data = identifier.model_data
        self.temperature = (
            data["temperature_scale"] * max(1, word_count) ** data["temperature_exponent"]
        )
        self.ngram_weight = int(data["ngram_weights"][(word_count > 1) + (word_count > 3)])

    def merge_aliases(self) -> NDArray[np.float64]:
        totals = self.totals.copy()
        for variant, language in self.identifier.aliases.items():
            data = self.identifier.model_data
            penalty = (data.get("alias_penalties") or {}).get(data["languages"][variant], 0)
            variant_total = totals[variant] - int(penalty * STEPS_PER_NAT * self.temperature)
            totals[language], totals[variant] = max(totals[language], variant_total), 0
        return totals

    def compute_logits(self) -> NDArray[np.float64]:
        is_excluded = ~self.identifier.allowed
        is_excluded[len(self.identifier.model_data["languages"]) :] = False
        is_excluded[list(self.identifier.aliases)] = False
        totals = self.merge_aliases()
        logits = totals / STEPS_PER_NAT / self.temperature + self.identifier.priors
        exclusion_penalty = 9 + self.word_count / self.temperature
        return np.asarray(logits - is_excluded * exclusion_penalty - 4 * (totals == 0))

    def can_stop_early(self, remaining_count: int) -> bool:
        """Return whether the best language's margin justifies skipping the remaining words."""
        if self.word_count <= 3:
            return False
        required_nats = 2 + remaining_count * (4 if 2 * remaining_count > self.word_count else 1)
        logits = self.compute_logits()
        (second, top), best = np.sort(logits)[-2:], logits.argmax()
        return bool(
            top - second >= required_nats / self.temperature
            and self.identifier.allowed[best]
            and self.merge_aliases()[best]
        )

    def add_unlisted_word(self, word: str) -> bool:
        """Add the word's n-gram scores, and return whether it has a known letter."""
        if (scores := self.identifier.score_ngrams(word)) is None:
            self.totals[-1] += get_score_cap(word)
            return False
        self.totals += self.cap_scores(scores.max() - scores, get_score_cap(word))
        return True

    def rescore_word(self, word: str) -> None:
        """Add the word's n-gram scores relative to the best allowed language."""
        if (scores := self.identifier.score_ngrams(word)) is not None:
            allowed, cap = self.identifier.allowed, get_score_cap(word)
            best = scores[allowed].max()
            self.totals += allowed * self.cap_scores(best - scores, STEPS_PER_NAT)
            self.totals[-1] += 2 * cap * (scores.max() - best > 3 * cap)

    def cap_scores(self, deficits: NDArray[np.int64], cap: int) -> NDArray[np.int64]:
        return np.maximum(cap - deficits * self.ngram_weight // 16, 0)


class LetterModel:
    """Character n-grams with interpolated discounting, from words and their weights."""

    def __init__(self, weights: Mapping[str, float], discount: float) -> None:
        self.discount = discount
        self.counts: defaultdict[str, defaultdict[str, float]] = defaultdict(
            lambda: defaultdict(float)
        )
        for word, weight in weights.items():
            padded = f" {word} "
            for i in range(1, len(padded)):
                for start in range(max(0, i - ORDER + 1), i + 1):
                    self.counts[padded[start:i]][padded[i]] += weight

    def compute_probability(self, context: str, char: str) -> float:
        followers = self.counts[context]
        total = sum(followers.values())
        if not context:
            return followers.get(char, 0) / total + exp(-15)
        discounted = {
            c: count**2 / (count + self.discount) / total for c, count in followers.items()
        }
        backoff = max(1 - sum(discounted.values()), 0.003)
        return discounted.get(char, 0) + backoff * self.compute_probability(context[1:], char)

    def compute_log_probability(self, word: str) -> float:
        padded = f" {word} "
        return sum(
            log(self.compute_probability(padded[max(0, i - ORDER + 1) : i], padded[i]))
            for i in range(1, len(padded))
        )


def detect_language(text: str) -> str:
    return LanguageIdentifier().detect(text)

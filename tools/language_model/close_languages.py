"""Re-estimation of the word frequencies that distinguish closely related languages."""

import math

import numpy as np

from .sources import LIST_WEIGHTS, compute_source_frequencies, mix_frequencies

CONTRASTED_LANGUAGES = ("bs", "hr", "sr-Latn")
# Rarer words are missing from too many lists for a median.
MIN_CONTRASTED_FREQUENCY = 2e-6
# In nats per word, chosen to balance recall on gettext catalogues. Bosnian shares most words with
# one neighbour or the other, and Malay and Nynorsk have lower priors than their relatives.
WORD_BIASES = {"bs": 0.04, "ms": 0.1, "nn": 0.08}
# Written Cantonese takes its formal vocabulary, which its sources lack, from Standard Chinese.
CANTONESE_STANDARD_FRACTION = 0.3
# Slovak web text quotes Czech. A word this many times more frequent in Czech is taken for Czech.
CZECH_WORD_RATIO = 5


def contrast_frequencies(lexicons, sources):
    """Return each language's frequencies, with their ratios taken from the lists that all have.

    Ratios between whole lexicons partly reflect which genres each has. The median ratio within one
    list does not.
    """
    mixtures = [lexicon.frequencies for lexicon in lexicons]
    pooled = mix_frequencies(*((mixture, 1 / len(mixtures)) for mixture in mixtures))
    words = [word for word, frequency in pooled.items() if frequency > MIN_CONTRASTED_FREQUENCY]
    sources_by_name = [{source[0]: source for source in entries} for entries in sources]
    log_ratios = []
    for name in LIST_WEIGHTS:
        if all(name in entries for entries in sources_by_name):
            lists = [compute_source_frequencies(*entries[name])[0] for entries in sources_by_name]
            smoothing = max(min(frequencies.values()) for frequencies in lists) / 2
            logs = np.log([[rates.get(word, 0) + smoothing for word in words] for rates in lists])
            log_ratios.append(logs - logs.mean(axis=0))
    ratios = np.exp(np.median(log_ratios, axis=0))
    rows = ratios / ratios.mean(axis=0) * [pooled[word] for word in words]
    return [
        mixture | dict(zip(words, row.tolist(), strict=True))
        for mixture, row in zip(mixtures, rows, strict=True)
    ]


def discount_czech_words(slovak, czech_frequencies):
    discounted = {
        word: frequency / CZECH_WORD_RATIO
        for word, frequency in slovak.frequencies.items()
        if czech_frequencies.get(word, 0) > CZECH_WORD_RATIO * frequency
    }
    return slovak._replace(
        frequencies=slovak.frequencies | discounted, loanwords=slovak.loanwords | discounted.keys()
    )


def separate_close_languages(lexicons, sources):
    """Return replacements for the lexicons of close languages."""
    contrasted = contrast_frequencies(
        [lexicons[label] for label in CONTRASTED_LANGUAGES],
        [sources[label] for label in CONTRASTED_LANGUAGES],
    )
    frequencies = dict(zip(CONTRASTED_LANGUAGES, contrasted, strict=True))
    frequencies["yue"] = mix_frequencies(
        (lexicons["yue"].frequencies, 1 - CANTONESE_STANDARD_FRACTION),
        (lexicons["zh-Hant"].frequencies, CANTONESE_STANDARD_FRACTION),
    )
    for label, bias in WORD_BIASES.items():
        unbiased = frequencies.get(label, lexicons[label].frequencies)
        frequencies[label] = mix_frequencies((unbiased, math.exp(bias)))
    return {"sk": discount_czech_words(lexicons["sk"], lexicons["cs"].frequencies)} | {
        label: lexicons[label]._replace(frequencies=rates) for label, rates in frequencies.items()
    }

"""Build the bundled language model. The same data and packages always give the same file.

    pip install --group language-model
    python tools/build_language_model.py DATA

DATA holds LABEL/SOURCE.FORMAT.xz, where FORMAT is `txt` (one sentence per line), `tsv` (a word and
its count) or `ranked` (words by descending frequency). docs/language-sources.md lists the sources.
"""

import argparse
from pathlib import Path

from language_model.close_languages import separate_close_languages
from language_model.junk import make_junk_lexicons
from language_model.lexicons import PRIORS, make_lexicons
from language_model.reading_rules import make_reading_rules
from language_model.script_variants import (
    ROMANIZED_PRIORS,
    add_script_sources,
    make_romanized_lexicons,
)
from language_model.sources import CONTEXT, read_sources, split_held_out

from fuzzytext.language.calibration import (
    estimate_expected_scores,
    fit_temperature,
    make_calibration_samples,
)
from fuzzytext.language.model import BUNDLED_PATH, write_model_data
from fuzzytext.language.training import DEFAULT_NGRAM_WEIGHTS, train_model

NOTICE = (
    "fuzzytext's language model, licensed under CC BY-SA 4.0 "
    "(https://creativecommons.org/licenses/by-sa/4.0/). Its sources are credited in "
    "language-sources.md, which is distributed with it."
)
MAX_WORDS, MAX_NGRAMS = 1_120_000, 3_850_000
# See `LanguageModelData.ngram_weights`. Tuned n-grams are overconfident on out-of-domain words, so
# these weights discount them in addition to the fitted temperature.
NGRAM_WEIGHTS = [10, 8, 6]
# (scale, exponent). `--fit-temperature` estimates them again, which takes a second training run.
TEMPERATURE = (1.6, 0.1)
# Logits, on the scale of `PRIORS`.
JUNK_PRIORS = {
    "code": -0.75,
    "symbols": 3.5,
    "UTF-8 mojibake": 0,
    "legacy mojibake": 0,
    "non-Latin mojibake": -1,
}
NOISE_PRIOR = 4
# Where a language's code covers its romanized variety, that is this many logits less probable.
ROMANIZED_PENALTY = 6


def make_all_lexicons(sources):
    """Return the lexicons of the languages, and those of the junk classes."""
    lexicons = make_lexicons(sources)
    lexicons |= make_romanized_lexicons(lexicons, sources)
    lexicons |= separate_close_languages(lexicons, sources)
    return dict(sorted(lexicons.items())), make_junk_lexicons(lexicons, sources)


def complete_model(data, lexicons):
    """Return `data`, whose tables cover `lexicons` and the junk classes, with its other fields."""
    junk_priors = [JUNK_PRIORS[name] for name in data.languages[len(lexicons) :]]
    priors = [(PRIORS | ROMANIZED_PRIORS).get(label, 0) for label in lexicons]
    data = data._replace(
        languages=list(lexicons),
        priors=[*priors, *junk_priors, NOISE_PRIOR],
        temperature_scale=TEMPERATURE[0],
        temperature_exponent=TEMPERATURE[1],
        ngram_weights=NGRAM_WEIGHTS,
        license_notice=NOTICE,
        reading_rules=make_reading_rules(lexicons),
        alias_penalties=dict.fromkeys(ROMANIZED_PRIORS, ROMANIZED_PENALTY),
    )
    vocabularies = [
        (lexicon.frequencies, lexicon.unseen_word_rate) for lexicon in lexicons.values()
    ]
    return data._replace(expected_scores=estimate_expected_scores(data, vocabularies, CONTEXT))


def build_model(sources):
    lexicons, junk_lexicons = make_all_lexicons(sources)
    data = train_model(lexicons | junk_lexicons, CONTEXT, MAX_WORDS, MAX_NGRAMS)
    return complete_model(data, lexicons)


def fit_held_out_temperature(sources):
    """Return the temperature's (scale, exponent), from a model trained without some sources."""
    training_sources, samples = {}, {}
    for label, entries in sources.items():
        sentences, words, training_sources[label] = split_held_out(entries)
        samples[label] = make_calibration_samples(sentences) + words[:30_000:150]
    data = build_model(training_sources)._replace(ngram_weights=list(DEFAULT_NGRAM_WEIGHTS))
    return fit_temperature(data, [samples.get(label, []) for label in data.languages], CONTEXT)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED_PATH)
    parser.add_argument(
        "--fit-temperature", action="store_true", help="print TEMPERATURE; write no model"
    )
    options = parser.parse_args()

    sources = read_sources(options.data)
    add_script_sources(sources)
    if options.fit_temperature:
        print(f"TEMPERATURE = {fit_held_out_temperature(sources)}")
        return
    data = build_model(sources)
    write_model_data(data, options.output)
    print(f"{len(data.languages)} languages in {options.output.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()

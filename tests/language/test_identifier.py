import random
import string

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.samples import edge_case_text, make_zipf_texts, run_python

from fuzzytext import LanguageIdentifier, Span, detect_language, reference, save
from fuzzytext._runtime.context import make_context
from fuzzytext.language import training
from fuzzytext.language.model import BUNDLED_PATH
from fuzzytext.reference import language as reference_language
from fuzzytext.reference.language_reading import split_words

SENTENCES = {
    "ar": "وصل القطار إلى المحطة متأخرا ساعة كاملة.",
    "de": "Der Zug kam heute eine ganze Stunde zu spät am Bahnhof an.",
    "en": "The train reached the station a whole hour late today.",
    "es": "El tren llegó hoy a la estación con una hora de retraso.",
    "fr": "Le train est arrivé en gare avec une heure de retard.",
    "hi": "आज रेलगाड़ी स्टेशन पर पूरे एक घंटे देर से पहुँची।",
    "ja": "今日、電車は一時間も遅れて駅に着きました。",
    "ko": "오늘 기차가 한 시간이나 늦게 역에 도착했습니다.",
    "pl": "Pociąg przyjechał dziś na stację z godzinnym opóźnieniem.",
    "ru": "Сегодня поезд прибыл на станцию с опозданием на целый час.",
    "sw": "Treni ilifika kituoni ikiwa imechelewa saa nzima leo.",
    "th": "วันนี้รถไฟมาถึงสถานีช้าไปหนึ่งชั่วโมง",
    "zh": "今天火车晚点了整整一个小时才到站。",
}
ADDRESSES = [
    "https://t.co/x",
    "@anna",
    "a@b.de",
    "www.x",
    "shop.com",
    "a.de/b",
    "a1b",
    "1a2",
    "mp3",
    "2nd",
    "and/or",
    "e.g.",
]
REFERENCE_DATA = reference_language.read_bundled_data()

mixed_text = st.lists(
    st.one_of(
        edge_case_text,
        st.sampled_from(ADDRESSES),
        *[st.sampled_from(" ".join(SENTENCES.values()).split())] * 4,
    ),
    max_size=8,
).map(" ".join)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("languages", [None, ["de", "en", "ja", "zh"]])
@given(texts=st.lists(mixed_text, max_size=4))
def test_scores_match_the_reference(languages, texts):
    identifier, reference_identifier = (
        LanguageIdentifier(languages),
        reference.LanguageIdentifier(languages, model_data=REFERENCE_DATA),
    )
    decisions = identifier.decide(texts)
    assert_array_equal(decisions.label, identifier.predict(texts))
    for text, label, confidence in zip(texts, decisions.label, decisions.confidence, strict=True):
        expected = reference_identifier.compute_probabilities(text)
        ranked = dict(identifier.rank(text, 300))
        assert_allclose(
            [ranked.get(code, 0) for code in reference_identifier.classes_], expected, atol=1e-4
        )
        assert confidence == pytest.approx(expected.max(), abs=2e-3)
        assert label == identifier.detect(text)
        assert label == reference_identifier.detect(text) or ranked[label] == pytest.approx(
            expected.max()
        )


@pytest.mark.usefixtures("isa")
@given(text=st.lists(st.one_of(mixed_text, st.text("aZ1.:/@_ wcom")), max_size=4).map("".join))
def test_words_match_the_reference(text):
    assert list(training.count_words([text], make_context(1))) == list(
        dict.fromkeys(split_words(text))
    )


@pytest.mark.usefixtures("isa")
def test_result_is_independent_of_threads_and_input_type(n_jobs):
    texts = [text[start:] for text in SENTENCES.values() for start in range(0, 40, 4)] * 30
    expected = LanguageIdentifier(n_jobs=1).predict_proba(texts)
    assert_array_equal(LanguageIdentifier(n_jobs=n_jobs).predict_proba(pa.array(texts)), expected)
    assert_allclose(expected.sum(axis=1), 1)


@pytest.mark.parametrize("languages", [None, ["de", "en"]])
def test_batch_matches_single_calls(languages):
    """Texts with many unlisted words finish out of order, and fill the scoring pipeline."""
    unlisted_texts = make_zipf_texts(40, words=30, alphabet="aeiklmnstü")
    texts = [
        *unlisted_texts[:20],
        *(text for pair in zip(unlisted_texts, SENTENCES.values(), strict=False) for text in pair),
        "",
    ]
    identifier = LanguageIdentifier(languages, n_jobs=1)
    single_results = [identifier.predict_proba([text])[0] for text in texts]
    assert_array_equal(identifier.predict_proba(texts), single_results)
    assert_array_equal(identifier.predict(texts), [identifier.predict([text])[0] for text in texts])


@pytest.mark.parametrize(
    ("text", "language"),
    [
        *((text, code) for code, text in SENTENCES.items()),
        ("MON COLIS EST EN RETARD", "fr"),
        *(
            (f"Das Paket ist{separator}heute angekommen", "de")
            for separator in ("\n", "\0", " \x92", " \ud83d ")
        ),
        ("這個問題我們明天開會討論", "zh-Hant"),
        ("東京駅改札", "ja"),
        ("α線は紙一枚で遮蔽可能", "ja"),
        ("请把 iPhone 的 Bluetooth 打开", "zh"),
        ("ฉันชอบกินข้าวผัดมากๆ thank you", "th"),
        ("@the_news muchas gracias https://example.com/the-best-of-all", "es"),
        ("good morning", "en"),
        ("excuse me", "en"),
        ("excusez-moi", "fr"),
        ("Der Zg kam hetue eeine gnze Stude zu spt", "de"),
        ("buenos días", "es"),
        ("merci beaucoup", "fr"),
        ("come stai", "it"),
        ("ti amo", "it"),
        ("你好", "zh"),
        ("wie geht es dir", "de"),
        ("как дела", "ru"),
        *(
            (text, "und")
            for text in (
                "",
                "12345 !!!",
                "👍",
                "https://example.com/hello/world",
                "xqzt vbnk wrrp",
                "zzzzzzzzzzzz",
                "ᚠᚢᚦᚨᚱᚲ ᚷᚹᚺ",
            )
        ),
    ],
)
def test_detect_language(text, language):
    assert detect_language(text) == language


def test_gibberish_is_undetermined():
    rng = random.Random(0)
    texts = [
        " ".join(
            "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(4)
        )
        for _ in range(300)
    ]
    identifier = LanguageIdentifier()
    assert np.mean(identifier.predict(texts) == "und") > 0.9
    assert np.mean(identifier.predict_proba(texts).max(axis=1) < 0.2) > 0.9


def test_language_subset():
    english = LanguageIdentifier(["EN"])
    assert list(english.classes_) == ["en"]
    assert list(english.predict([SENTENCES["en"], SENTENCES["de"]])) == ["en", "und"]
    assert english.detect("привет") == "und"
    assert english.rank(SENTENCES["de"])[0][1] < 0.01
    assert list(
        LanguageIdentifier(["ru", "es"], min_confidence=0).predict(
            ["przyjechał", "спізнення", "123"]
        )
    ) == ["es", "ru", "und"]


def test_decision_status_and_confidence():
    decisions = LanguageIdentifier().decide([SENTENCES["de"], "no problem", "123"])
    assert (
        decisions.status[0],
        decisions.status[2],
        decisions.label[2],
        decisions.confidence[2],
    ) == (
        "clear",
        "none",
        "und",
        0,
    )
    assert decisions.confidence[0] > 0.99
    assert decisions.confidence[1] < 0.8
    assert LanguageIdentifier(["es", "it"]).decide(["problema"]).status[0] == "between"
    assert LanguageIdentifier().rank("123") == []


@pytest.mark.parametrize("repeats", [30, 30_000])
def test_long_text_is_sampled_throughout(repeats):
    assert (
        detect_language(f"{SENTENCES['en']} " * repeats + f"{SENTENCES['de']} " * 4 * repeats)
        == "de"
    )


def test_spans_index_the_original():
    parts = [
        ("👍 ﬁne. " + SENTENCES["en"] + " ", "en"),
        ("«" + SENTENCES["fr"] + "»\n", "fr"),
        (SENTENCES["zh"], "zh"),
        (SENTENCES["ru"], "ru"),
    ]
    text, identifier = "".join(part for part, _ in parts), LanguageIdentifier()
    assert [(text[start:end], language) for start, end, language in identifier.spans(text)] == parts
    assert identifier.spans("") == []
    assert identifier.spans("123") == [Span(0, 3, "und")]


def test_a_name_does_not_start_a_span():
    text = "Gestern stand in der New York Times ein langer Artikel darüber."
    assert len(LanguageIdentifier().spans(text)) == 1


@given(text=mixed_text)
def test_spans_cover_any_text(text):
    spans = LanguageIdentifier().spans(text)
    assert "".join(text[start:end] for start, end, _ in spans) == text
    assert all(start < end for start, end, _ in spans)


def test_first_calls_from_eight_threads_need_no_scipy():
    code = f"""
        import sys, fuzzytext
        from concurrent.futures import ThreadPoolExecutor
        detect = lambda text: fuzzytext.detect_language(text)
        answers = ThreadPoolExecutor(8).map(detect, {list(SENTENCES.values())!a})
        print(*answers, {{"scipy", "sklearn"}} & set(sys.modules))
    """
    assert run_python(code) == " ".join(SENTENCES) + " set()"


def test_bundled_model_language_count_and_size():
    assert len(LanguageIdentifier().classes_) >= 180
    assert BUNDLED_PATH.stat().st_size <= 30e6


def test_invalid_input_is_rejected():
    with pytest.raises(ValueError, match="missing"):
        detect_language(None)
    with pytest.raises(TypeError, match="one text"):
        detect_language(["a list"])
    assert detect_language(None, missing="empty") == "und"
    assert detect_language(SENTENCES["fr"].encode()) == "fr"
    for options in (
        {"languages": "en"},
        {"languages": ["english"]},
        {"languages": []},
        {"min_confidence": 2},
    ):
        with pytest.raises(ValueError, match=next(iter(options))):
            LanguageIdentifier(**options).detect("tea")


def test_small_corpus_gives_small_file(tmp_path):
    save(LanguageIdentifier().fit(list(SENTENCES.values()), list(SENTENCES)), tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 100_000


def test_base_code_covers_script_variant():
    texts = ["這個問題我們明天開會討論", "Danas je lep dan i idemo u šetnju pored reke"]
    assert list(LanguageIdentifier(["zh", "sr", "ja", "en-US"]).predict(texts)) == ["zh", "sr"]
    assert LanguageIdentifier(["zh", "zh-Hant"]).detect(texts[0]) == "zh-Hant"


def test_a_sentence_may_end_in_an_address():
    spans = LanguageIdentifier().spans("What a nice day today @bob. Hoy hace muy buen tiempo")
    assert spans == [(0, 28, "en"), (28, 52, "es")]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (["sr-Latn-RS", "hr"], ["hr", "sr-Latn"]),
        (["zh-Hans-CN", "ZH_hant_TW"], ["zh", "zh-Hant"]),
        (["zh-Hant-CN-x-private1-private2", "de-CH-1996"], ["de", "zh-Hant"]),
    ],
)
def test_subtags_are_dropped_from_the_end(tags, expected):
    assert list(LanguageIdentifier(tags).classes_) == expected

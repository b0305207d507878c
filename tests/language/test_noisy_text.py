"""Markup, unusual spelling, mixed scripts and junk. The texts are model-written."""

import json
import random

import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fuzzytext import LanguageIdentifier, detect_language, reference

GERMAN, RUSSIAN = "Die Straße führt über die Brücke", "Мы скоро поедем на море всей семьёй"
PAGE = (
    '<!DOCTYPE html><html><head><STYLE>p { color: red }</STYLE><script>alert("you have new mail")'
    '</script></head><body><!-- the main text of the page --><p class="first item">{}</p></body>'
)
TEXTS_BY_KIND = {
    "markup": [
        (PAGE.replace("{}", RUSSIAN), "ru"),
        ('<a href="/help" title="read the manual">Tak for hj&aelig;lpen, min ven</a>', "da"),
        (
            "<b>&#1057;&#x43F;&#1072;&#1089;&#1080;&#1073;&#1086; &#1090;&#1077;&#1073;&#1077;</b>",
            "ru",
        ),
        (
            json.dumps({"kind": "review", "is public": True, "text": "配送がとても早かったです"}),
            "ja",
        ),
        (json.dumps([{"state": "open", "body": f'<i>"{GERMAN}"</i>'}], ensure_ascii=False), "de"),
        ("wenn a < b und b > c ist, dann stimmt es", "de"),
        (json.dumps({"path": "C:\\temp\\", "text": GERMAN, "state": "done"}), "de"),
        ('{"text": "\\u0022Vielen Dank", "all of the other keys": 1}', "de"),
        ('{"text": "\\u003cp class=\\"the first of many\\"\\u003eVielen Dank"}', "de"),
        ('\ufeff{"all of the other keys": 1, "text": "Vielen Dank"}', "de"),
        ('<a title="more > less than you think it is">Vielen Dank</a>', "de"),
        ('<p>Vielen Dank</p><div class="footer with many classes and', "de"),
        ("&lt;p class=&quot;the first of many&quot;&gt;Vielen Dank&lt;/p&gt;", "de"),
        ("<p>&Kappa;&alpha;&iota; &tau;&omicron;&upsilon;&sigmaf;</p>", "el"),
    ],
    "prose in brackets": [("<<Bonjour tout le monde>>", "fr"), ("<Enter your name here>", "en")],
    "prose with identifiers": [
        ("How to stop mod_rewrite from changing my_page.php", "en"),
        ("Using array_map and str_split inside a loop", "en"),
    ],
    "homoglyphs": [
        ("Сliсk hеrе tо сlаim yоur рrizе", "en"),
        ("Cpoчнo пpoдaм квapтиpy в цeнтpe гopoдa", "ru"),
        ("Oвo je нajбoљи фyдбaлep кojeг cмo имaли", "sr"),
        ("Yοur accοunt has been lοcked", "en"),
    ],
    "optional marks": [
        ("הַיֶּלֶד הָלַךְ לְבֵית הַסֵּפֶר", "he"),
        ("ذَهَبَ الوَلَدُ إِلَى المَدْرَسَةِ صَبَاحًا", "ar"),
        ("Мы говори́м по-ру́сски до́ма", "ru"),
        ("איך האָב ליב צו לייענען אַ גוט בוך", "yi"),
    ],
    "stylized letters": [
        ("ᴛʜᴀɴᴋꜱ ꜰᴏʀ ᴡᴀᴛᴄʜɪɴɢ", "en"),
        ("🅼🅴🆁🅲🅸 🅱🅴🅰🆄🅲🅾🆄🅿", "fr"),
        ("🅖🅤🅣🅔🅝 🅜🅞🅡🅖🅔🅝", "de"),
        ("".join(f"{char}\u0336" for char in "muchas gracias amigos"), "es"),
    ],
    "elongation": [
        ("pleeeeease heeeelp", "en"),
        ("graaaacias amiiiigo", "es"),
        ("привееееет", "ru"),
    ],
    "repetition": [
        ("and then he said da da da da da da da da da", "en"),
        ("they were singing ole ola ole ola ole ola ole ola ole ola", "en"),
    ],
    "abbreviations": [("pls tell me wen u r free", "en"), ("thx u 2", "en")],
    "Latin terms": [
        ("Наушники Sony Wireless Noise Cancelling Black", "ru"),
        ("docker compose up 실행이 안 됩니다", "ko"),
        ("如何解决 connection refused error", "zh"),
        ("Firefox에서 Bookmark를 삭제", "ko"),
        ("Pánská mikina Under Armour Rival Fleece", "cs"),
    ],
    "foreign names": [
        ("Cheap trains from Aix en Provence", "en"),
        ("Weather in Santiago de los Caballeros", "en"),
        ("The sign says 立入禁止", "en"),
        ("Her name is Мария Петрова", "en"),
        ("the α and β values", "en"),
    ],
    "kana names": [
        ("我昨天在マクドナルド吃了两个汉堡", "zh"),
        ("東京スカイツリーに行きました", "ja"),
    ],
    "second scripts": [
        ("Биз кеча дўстларимиз билан шаҳарга бордик", "uz-Cyrl"),
        ("mujhe aaj bahut kaam karna hai isliye der hogi", "hi-Latn"),
        ("mjhy smjh nahi a rhi k kia karun", "ur-Latn"),
        ("ana ta3ban awi w 3ayez anam", "ar-Latn"),
        ("amar ekhon onek kaj korte hobe", "bn-Latn"),
        ("enakku romba pasikkudhu saapida polama", "ta-Latn"),
        ("enikku ithu valare ishtamayi", "ml-Latn"),
        ("den exw xrono simera gia kafe", "el-Latn"),
        ("ya tebe perezvonyu cherez chas", "ru-Latn"),
    ],
}
JUNK_BY_KIND = {
    "mojibake": [
        RUSSIAN.encode().decode("cp1252", "replace"),
        RUSSIAN.encode().decode("cp1251", "replace"),
        RUSSIAN.encode("cp1251").decode("latin-1"),
        "今日は天気がいいですね".encode().decode("cp1252", "replace"),
        "오늘 날씨가 정말 좋네요".encode("euc-kr").decode("latin-1"),
    ],
    "code": [
        "for (int i = 0; i < items.size(); ++i) { total += items[i].price; }",
        "user_name = request.form.get('name')",
        "2025-01-09 08:15:02 ERROR [worker] connection to the database was lost",
        '{"width": 3, "unit": "cm", "visible": false}',
        "<ul><li></li></ul>",
        "%D0%BC%D0%BE%D1%80%D0%B5%20%CE%B1",
    ],
    "laughter": ["hahahahahaha", "ja ja ja ja ja ja", "xDDDD xDDDDDD", ":P :P"],
    "units": ["5 kg 20 cm 3 ml 60 Hz", "XS S M L XL"],
    "letter-spaced": ["S U M M E R   S A L E   T O D A Y"],
}
FRAGMENTS = r"""
< > </ <p <!-- --> <script> </script> <style/> <![CDATA[ & ; &#x41; &#0; &#99999999999; &eacute;
&amp; &szlig; \u00e9 \u12 \n \" \ { } [ ] " : {"a": ( ) = _ :: -> $ && || / . 12:30:45 INFO getName
3ala sa7bi a1b %C3%A9 de la Rio Paris Éva aaa ᴀ ы α の ツ
&lt; &gt; &pi; =" =' ' \\ \u003c \u0022 \u0026
"""


def list_parameters(items_by_kind):
    return [
        pytest.param(item, id=f"{kind}-{i}")
        for kind, items in items_by_kind.items()
        for i, item in enumerate(items)
    ]


@pytest.mark.parametrize("case", list_parameters(TEXTS_BY_KIND))
def test_noisy_text_gets_its_language(case):
    text, expected = case
    assert detect_language(text) == expected


@pytest.mark.parametrize("text", list_parameters(JUNK_BY_KIND))
def test_junk_gets_no_confident_language(text):
    assert LanguageIdentifier().decide([text]).confidence[0] < 0.5


@pytest.fixture(scope="module", params=[None, ["de", "hi", "ru"], ["de", "en"]], ids=str)
def reference_results(request):
    """Return languages, texts that splice the cases with syntax, and their probabilities."""
    rng = random.Random(0)
    texts = [text for cases in TEXTS_BY_KIND.values() for text, _ in cases]
    texts += [text for cases in JUNK_BY_KIND.values() for text in cases]
    pieces = [*" ".join(texts).split(), *[*FRAGMENTS.split(), "\u0301"] * 4, *" " * 120]
    texts += [
        rng.choice(["", " "]).join(rng.choices(pieces, k=rng.randint(1, 9))) for _ in range(150)
    ]
    identifier = reference.LanguageIdentifier(request.param)
    return request.param, texts, list(map(identifier.compute_probabilities, texts))


@pytest.mark.quick
@pytest.mark.usefixtures("isa")
def test_reading_matches_the_reference(reference_results, n_jobs):
    languages, texts, expected = reference_results
    identifier = LanguageIdentifier(languages, n_jobs=n_jobs)
    probabilities = identifier.predict_proba(texts)
    for text, row, expected_row in zip(texts, probabilities, expected, strict=True):
        assert_allclose(
            row, expected_row + (1 - expected_row.sum()) / len(row), atol=1e-4, err_msg=text
        )
    assert_array_equal(identifier.predict_proba(pa.array(texts)), probabilities)
    assert_array_equal(identifier.predict(texts), identifier.decide(texts).label)


def test_repairs_reach_every_offset_of_a_long_text():
    identifier, prefix = LanguageIdentifier(), "1 " * 2040
    expected = identifier.predict_proba(["please שלום"])
    texts = [prefix[:size] + " pleeeease שָׁלוֹם" for size in [*range(70), *range(4070, 4080)]]
    assert_array_equal(identifier.predict_proba(texts), expected.repeat(len(texts), axis=0))


def test_long_page_is_cleaned_before_it_is_sampled():
    menu = '<li class="menu item with children"><a href="/about"></a></li>' * 3000
    assert detect_language(menu + PAGE.replace("{}", GERMAN) + menu) == "de"


def test_spans_index_text_with_markup_and_homoglyphs():
    first = '<p title="the first one">Die Stra&szlig;e f&uuml;hrt &uuml;ber die Br&uuml;cke.</p><p>'
    text = first + "Cpoчнo пpoдaм квapтиpy в цeнтpe гopoдa</p>"
    assert LanguageIdentifier().spans(text) == [
        (0, len(first), "de"),
        (len(first), len(text), "ru"),
    ]


def test_base_code_covers_romanized_text():
    identifier = LanguageIdentifier(["en", "ru"])
    assert list(identifier.predict(["ya tebe perezvonyu cherez chas", "see you"])) == ["ru", "en"]


def test_latin_words_decide_when_no_other_script_is_allowed():
    assert LanguageIdentifier(["de", "en"]).detect("wireless charging cable 정품") == "en"


def test_unknown_language_is_not_confident():
    walloon = "Tos les omes vinèt å monde libes, et so-l'minme pîd po çou k'ènn'èst d'leu dignité"
    assert LanguageIdentifier().decide([walloon]).confidence[0] < 0.5


def test_technical_prose_is_not_code():
    prose = "Memory from malloc must be freed by ffi_free, and the struct pointer is then null. "
    source = "static int count_items(struct list *head) { return head->size + 1; }\n"
    assert detect_language(prose * 5) == "en"
    assert detect_language(f"<html><p>{prose}</p><pre>{source}</pre></html>") == "en"
    assert detect_language(source * 20) == "und"

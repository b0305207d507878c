import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn import metrics
from sklearn.exceptions import NotFittedError
from support.samples import make_topic_texts, make_zipf_texts

import fuzzytext as ft
from fuzzytext.cli import main
from fuzzytext.report import classifier_report, cluster_report, clusters, concept_report
from fuzzytext.report.sampling import sample_rows

TICKETS = Path(__file__).parents[2] / "examples" / "tickets.csv"
MARKUP = ["</script><!--", "<b>x</b>&lt;", "%{x} $a$ <br>", "包裹 مرحبا"]
PAYLOAD = "<img src=x onerror=alert(1)> {{7*7}} \0\ud83d"


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.parts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.parts.append((self.tags[-1] if self.tags else ("", {}), data))

    @property
    def text(self):
        return " ".join(data for (tag, _), data in self.parts if tag not in ("script", "style"))

    @property
    def figures(self):
        return json.loads(
            next(data for (_, attributes), data in self.parts if attributes.get("id") == "figures")
        )


def iter_strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iter_strings(item)


@pytest.fixture(scope="module")
def markup_reports():
    """Reports with markup in the documents, labels and terms."""
    plain, topics = make_topic_texts(120, purity=0.5)
    labels = [MARKUP[int(topic[-1])] for topic in topics]
    texts = [f"{name} {PAYLOAD} {text}" for name, text in zip(labels, plain, strict=True)]
    clusterer = ft.TextClusterer().fit(plain)
    clusterer.names_ = [MARKUP[j % 4] for j in range(clusterer.n_clusters_)]
    clusterer.top_terms_ = [MARKUP] * clusterer.n_clusters_
    classifier = ft.TextClassifier().fit(texts, labels)
    vectorizer = ft.Vectorizer("char", ngram_range=(9, 9))
    concepts = ft.ConceptDecomposition(4).fit(vectorizer.fit_transform(labels))
    return {
        "clusters": cluster_report(clusterer, texts),
        "classifier": classifier_report(classifier, texts, labels[:10][::-1] + labels[10:]),
        "concepts": concept_report(concepts, vectorizer, texts),
    }


@pytest.mark.parametrize("kind", ["clusters", "classifier", "concepts"])
def test_markup_is_escaped(markup_reports, kind):
    page = ParsedPage(markup_reports[kind].to_html())
    tags = [tag for tag, _ in page.tags]
    assert tags.count("script") == 3
    assert {"img", "b", "br"}.isdisjoint(tags)
    assert "<img src=x onerror=alert(1)> {{7*7}}" in page.text
    assert all(
        attributes.get("href", "#").startswith(("#", "data:")) and "src" not in attributes
        for _, attributes in page.tags
    )
    strings = "\n".join(iter_strings(page.figures))
    assert "&#60;/script&#62;" in strings
    assert not any(
        piece in strings for piece in ["</script", "<b>x", "&lt;", "%{x}", "$a$", "<img"]
    )


@pytest.mark.parametrize(
    ("kind", "labelled_figures", "point_selector", "expected_hover"),
    [
        (
            "clusters",
            ["map", "sizes", "similarity", "dendrogram"],
            "#figure-map .point",
            "<img src=x",
        ),
        ("classifier", ["confusion", "classes", "terms"], "#figure-classes .point", ""),
        ("concepts", [], "#figure-terms .point", ""),
    ],
)
@pytest.mark.unsanitized
def test_pages_render_offline_in_a_browser(
    browser, markup_reports, tmp_path, kind, labelled_figures, point_selector, expected_hover
):
    markup_reports[kind].save(path := tmp_path / "page.html")
    page, requests, errors = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-drawn]")

    def get_text(selector):
        return " ".join(page.locator(selector).all_text_contents())

    assert page.locator(".js-plotly-plot").count() == len(markup_reports[kind].figures)
    for name in labelled_figures:
        assert all(markup in get_text(f"#figure-{name} text") for markup in MARKUP), name
    if kind == "concepts":
        assert all(term in get_text("#figure-terms text") for term in ["</script>", "<b>x</b>&"])

    points, hover_texts = page.locator(point_selector), []
    for index in np.linspace(0, points.count() - 1, min(12, points.count())).astype(int).tolist():
        points.nth(index).scroll_into_view_if_needed()
        page.mouse.move(0, 0)
        page.wait_for_selector(".hovertext", state="detached")
        points.nth(index).hover(force=True)
        page.wait_for_selector(".hovertext")
        hover_texts.append(get_text(".hovertext"))
    assert all(expected_hover in text for text in hover_texts)
    assert not labelled_figures or all(markup in " ".join(hover_texts) for markup in MARKUP)
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [path.as_uri()]
    assert errors == []
    page.close()


@pytest.mark.unsanitized
def test_a_notebook_shows_the_page_in_a_frame(browser, markup_reports):
    page = browser.new_page(offline=True)
    page.set_content(markup_reports["classifier"]._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("body[data-drawn]").wait_for()
    assert frame.locator(".js-plotly-plot").count() == len(markup_reports["classifier"].figures)
    page.close()


def test_classifier_figures_agree_with_scikit_learn():
    model = ft.TextClassifier().fit(*make_topic_texts(100, purity=0.1))
    texts, labels = make_topic_texts(300, seed=1, purity=0.1)
    report, predicted = classifier_report(model, texts, labels), model.predict(texts)
    cells = [[int(cell or 0) for cell in row] for row in report.figures["confusion"].data[0].text]
    assert cells == metrics.confusion_matrix(labels, predicted).tolist()
    table = report.tables["classes"]
    expected = metrics.precision_recall_fscore_support(
        labels, predicted, labels=table["class"], average=None
    )
    np.testing.assert_allclose(list(table.values())[1:], expected)
    curve = report.figures["coverage"].data[0]
    assert (curve.x[-1], curve.y[-1]) == pytest.approx((1, np.mean(predicted == labels)))

    _, confidence, status = model.decide(texts)
    error_confidences = np.sort(confidence[predicted != labels])[::-1][:30]
    np.testing.assert_allclose(report.tables["mistakes"]["confidence"], error_confidences)
    bins = np.where(status == "none", -1, np.minimum(confidence * 10, 9).astype(int))
    accuracies = [
        np.mean((predicted == labels)[bins == step]) for step in np.unique(bins[bins >= 0])
    ]
    np.testing.assert_allclose(report.figures["calibration"].data[1].y, accuracies)


def test_multilabel_lists_and_matrices_give_the_same_report():
    texts, topics = make_topic_texts(200, purity=0.5)
    labels = [[str(topic), *["long"] * (i % 2)] for i, topic in enumerate(topics)]
    texts = [text + " lengthy" * (i % 2) for i, text in enumerate(texts)]
    model = ft.TextClassifier().fit(texts[:100], labels[:100])
    matrix = np.array([np.isin(model.classes_, label_set) for label_set in labels[100:]])
    report = classifier_report(model, texts[100:], labels[100:])
    assert report.facts == classifier_report(model, texts[100:], matrix).facts
    expected = metrics.f1_score(matrix, model.predict(texts[100:]), average="micro")
    assert report.facts["Micro-F1"] == pytest.approx(expected)
    assert list(report.figures) == ["confusion", "classes", "calibration", "coverage", "terms"]
    assert report.figures["terms"].layout.yaxis.ticktext[0] == "lengthy"


@pytest.mark.parametrize("kind", ["KMeans", "FuzzyCMeans", "Agglomerative"])
def test_a_matrix_clusterer_is_named_from_its_texts(kind):
    texts, topics = make_topic_texts(70, 3, purity=0.7)
    texts = [f"{text} mark{topic[-1]}" for text, topic in zip(texts, topics, strict=True)]
    model = getattr(ft, kind)(3, **{"linkage": "ward"} if kind == "Agglomerative" else {})
    report = cluster_report(model.fit(ft.Vectorizer().fit_transform(texts)), texts)
    assert sorted(terms[0] for terms in report.tables["sizes"]["terms"]) == [
        "mark0",
        "mark1",
        "mark2",
    ]
    exemplars = report.tables["exemplars"]
    assert [int(name[0]) for name in exemplars["cluster"]] == model.labels_[
        exemplars["position"]
    ].tolist()
    leaves = report.figures["dendrogram"].layout.yaxis.ticktext
    assert len(leaves) == (60 if kind == "Agglomerative" else 3)


def test_a_mixed_text_is_borderline():
    texts = [
        "red apple pear",
        "apple pear plum",
        "red plum",
        "fast train bus",
        "train bus tram",
        "fast tram",
    ] * 5
    texts.append("apple pear train bus")
    model = ft.TextClusterer(2).fit(texts)
    before = model.memberships_.copy()
    assert cluster_report(model, texts).tables["borderline"]["position"][0] == 30
    np.testing.assert_array_equal(model.memberships_, before)


@pytest.mark.parametrize(
    "texts", [["tea"], ["tea", "tea"], ["the", "of", ""], ["aa bb", "aa cc", "dd", "dd"]]
)
def test_tiny_corpora_can_be_reported(texts):
    report = cluster_report(ft.TextClusterer().fit(texts), texts)
    assert texts[0] in ParsedPage(report.to_html()).text


def test_page_size_is_bounded_for_a_large_corpus(monkeypatch):
    monkeypatch.setattr(clusters, "MAP_SAMPLE_SIZE", 200)
    texts = make_zipf_texts(1000, words=20) * 100
    model = ft.KMeans()
    model.labels_ = np.arange(len(texts)) % 1000
    report = cluster_report(model, texts)
    assert sum(report.tables["sizes"]["documents"]) == 100_000
    assert sum(len(trace.x) for trace in report.figures["map"].data) == 200
    assert len(report.to_html().encode()) < 8e6


def test_sample_is_stratified_and_keeps_small_clusters():
    labels = np.repeat([0, 1, 2], [7500, 2498, 2])
    assert np.bincount(labels[sample_rows(labels, 102)]).tolist() == pytest.approx(
        [75, 25, 2], abs=1
    )


def test_invalid_arguments_raise_an_error():
    texts = ["aa bb", "aa cc"]
    with pytest.raises(ValueError, match="texts that it was fitted on"):
        cluster_report(ft.TextClusterer(1).fit(texts), texts[:1])
    with pytest.raises(NotFittedError):
        cluster_report(ft.TextClusterer(), texts)
    with pytest.raises(NotFittedError):
        classifier_report(ft.TextClassifier(), texts, ["a", "b"])
    with pytest.raises(ValueError, match="raw text"):
        classifier_report(ft.Rocchio(), texts, ["a", "b"])
    with pytest.raises(ValueError, match="PoissonNMF"):
        concept_report(ft.KMeans(), ft.Vectorizer(), texts)


def run_with_report(tmp_path, *arguments):
    arguments = [*map(str, arguments), "--report", str(tmp_path / "page.html")]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return ParsedPage((tmp_path / "page.html").read_text("utf-8"))


def test_cluster_and_concepts_write_reports(tmp_path):
    page = run_with_report(tmp_path, "cluster", TICKETS, "--by-language")
    assert {"map", "sizes", "k_scores", "similarity"} <= page.figures.keys()
    assert "[zh]" in page.text
    assert "Found by LSI" in run_with_report(tmp_path, "concepts", TICKETS, "--method", "lsi").text


def test_training_report_shows_held_out_predictions(tmp_path):
    rows = (f"{text} own{i},{'abcd'[i % 4]}\n" for i, text in enumerate(make_zipf_texts(120)))
    (path := tmp_path / "noise.csv").write_text("text,label\n" + "".join(rows))

    def read_accuracy(*arguments):
        return float(run_with_report(tmp_path, *arguments).text.partition("Accuracy")[2].split()[0])

    assert read_accuracy("train", path, "-o", tmp_path / "m", "--method", "rocchio") < 0.45
    assert read_accuracy("evaluate", tmp_path / "m", path) > 0.8


def test_a_missing_extra_is_named_before_any_work(tmp_path):
    code = "import sys; sys.modules['plotly'] = None; from fuzzytext.cli import main; main()"
    command = [sys.executable, "-c", code, "train", TICKETS, "-o", tmp_path / "m", "--folds", "2"]
    result = subprocess.run(
        [*command, "--report", tmp_path / "r.html"], capture_output=True, text=True
    )
    (line,) = result.stderr.splitlines()
    assert "pip install jinja2 plotly" in line
    assert list(tmp_path.iterdir()) == []
    subprocess.run(command, capture_output=True, check=True)


def test_coverage_axis_ends_near_1_for_a_perfect_model():
    texts, labels = ["green tea", "oak table"] * 5, ["drink", "wood"] * 5
    report = classifier_report(ft.TextClassifier().fit(texts, labels), texts, labels)
    low, high = report.figures["coverage"].layout.yaxis.range
    assert low < 1 < high < 1.05

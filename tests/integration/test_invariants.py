"""Invariants of the whole package, and of every model."""

import json
import pickle
import re
import tomllib
from pathlib import Path

import pytest
from support import estimators
from support.samples import run_python

import fuzzytext as ft
from fuzzytext.report import cluster_report

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("model_name", estimators.MODELS)
def test_models_round_trip_and_save_deterministically(model_name, tmp_path):
    model, X = estimators.fit_model(model_name), estimators.as_input(model_name, estimators.QUERIES)
    ft.save(model, tmp_path / "first")
    expected = estimators.compute_outputs(model, X)
    equivalent_models = (
        estimators.fit_model(model_name, n_jobs=1),
        ft.load(tmp_path / "first"),
        pickle.loads(pickle.dumps(model)),
    )
    for equivalent_model in equivalent_models:
        assert estimators.compute_outputs(equivalent_model, X) == expected
        ft.save(equivalent_model, tmp_path / "second")
        assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


def test_dependencies_have_no_upper_bound_and_plotting_is_an_extra():
    assert [
        requirement
        for requirement in PROJECT["dependencies"]
        if re.search("<|==|~=|plot", requirement)
    ] == []
    assert any(
        "plotly" in requirement for requirement in PROJECT["optional-dependencies"]["report"]
    )


def test_no_job_downloads_anything():
    code = """
        import sys
        events = []
        sys.addaudithook(lambda event, _: events.append(event))
        import fuzzytext as ft
        texts, labels = ["green tea", "black tea", "oak table", "oak chair"], [0, 0, 1, 1]
        ft.detect_language(texts[0])
        ft.TextClassifier().fit(texts, labels).predict(texts)
        ft.TextClusterer(2).fit(texts)
        ft.Matcher(legal_suffixes=True).fit(texts).best(texts)
        print("import" in events, {"socket.connect", "socket.getaddrinfo"} & set(events))
    """
    assert run_python(code) == "True set()"


def test_chinese_cluster_names_are_text_in_report_figures():
    """The browser then selects a font with the glyphs, which a bundled font might lack."""
    texts = [f"{topic}{end}" for topic in ("包裹快递", "发票退款") for end in "甲乙丙丁戊己庚辛"]
    model = ft.TextClusterer(2).fit(texts)
    figures = re.search(
        'id="figures"[^>]*>(.*?)</script>', cluster_report(model, texts).to_html(), re.S
    )
    figure_json = json.dumps(json.loads(figures[1]), ensure_ascii=False)
    for terms in model.top_terms_:
        assert not terms[0].isascii()
        assert terms[0] in figure_json

import csv
import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import fuzzytext as ft
from fuzzytext.cli import main
from fuzzytext.report import linkage, linkage_report
from fuzzytext.report.differences import mark_differences

EXAMPLES = Path(__file__).parents[2] / "examples"
FIELDS = {"full_name": "name", "address": "street", "town": "city", "born": "birth_date"}
MARKUP = "</script><img src=x onerror=alert(1)> {{7*7}}"


@pytest.fixture(scope="module")
def tables():
    return tuple(pd.read_csv(EXAMPLES / f"{name}.csv") for name in ("customers", "signups"))


@pytest.fixture(scope="module")
def linker(tables):
    return ft.RecordLinker(FIELDS).fit(*tables)


def list_pairs(report):
    table = report.tables["borderline"]
    return list(zip(map(int, table["query"]), map(int, table["choice"]), strict=True))


@pytest.mark.parametrize(
    "expected",
    [
        ("Ragunathan", "Rag[h]unathan"),
        ("[Bill] CARTER", "[William] Carter"),
        ("Jos[e\u0301]", "Jos[e]"),
        ("Jose\u0301", "José"),
        ("北京市[朝阳]区", "北京市[海淀]区"),
        ("", "[Oslo]"),
    ],
)
def test_differences_are_marked(expected):
    texts = (text.replace("[", "").replace("]", "") for text in expected)
    actual = tuple(
        "".join(f"[{text}]" if is_different else text for text, is_different in segments)
        for segments in mark_differences(*texts)
    )
    assert actual == expected


def test_link_report_agrees_with_the_linker(tables, linker):
    report, matches = linkage_report(linker, *tables), linker.match(tables[1])
    unmatched_bars, matched_bars = report.figures["probabilities"].data
    assert report.facts["Matched"] == sum(matched_bars.y) == len(matches.query)
    assert 0 < sum(unmatched_bars.y) <= report.facts["Unmatched"]
    fields = report.tables["fields"]
    assert dict(zip(fields["field"], fields["weight"], strict=True)) == linker.field_weights_
    expected_pairs = set(zip(matches.query, matches.choice, strict=True))
    assert report.tables["borderline"]["is_match"] == [
        pair in expected_pairs for pair in list_pairs(report)
    ]
    assert linker.threshold == 0.5


def test_missing_values_and_date_formats_are_not_marked(tables, linker):
    pairs = linkage_report(linker, *tables).sections[-1].pair_review.pairs
    fields = {(pair.query_id, field.name): field for pair in pairs for field in pair.fields}
    assert fields["9", "born"].query_segments == [("13/10/1979", False)]
    assert fields["9", "full_name"].query_segments[1] == ("y", True)
    assert fields["16", "born"][1:4] == ([], [("1948-08-19", False)], None)


def test_borderline_pairs_are_the_closest_unlabelled_ones(tables, linker, monkeypatch):
    all_pairs = linkage_report(linker, *tables).tables["borderline"]
    distances = [abs(probability - 0.5) for probability in all_pairs["probability"]]
    assert distances == sorted(distances)
    monkeypatch.setattr(linkage, "BORDERLINE_COUNT", 1)
    report = linkage_report(linker, *tables)
    assert sorted(report.tables["borderline"]["probability"]) == [
        all_pairs["probability"][all_pairs["is_match"].index(flag)] for flag in (False, True)
    ]
    labeled_report = linkage_report(linker, *tables, list_pairs(report))
    assert set(list_pairs(labeled_report)).isdisjoint(list_pairs(report))
    assert labeled_report.facts["Matched"] == report.facts["Matched"] + 1


def test_duplicate_report_lists_each_pair_once(tables):
    linker = ft.RecordLinker(list(FIELDS.values())).fit(tables[0])
    report, groups = linkage_report(linker, tables[0]), linker.duplicates()
    pairs = list_pairs(report)
    assert report.facts["Groups"] == len(set(groups)) < report.facts["Rows"]
    assert (0, 36) in pairs
    assert len({frozenset(pair) for pair in pairs if pair[0] != pair[1]}) == len(pairs)
    assert report.tables["borderline"]["is_match"] == [groups[a] == groups[b] for a, b in pairs]


def test_report_without_candidates_renders():
    table = {"name": ["Anna Berg"], "city": [None]}
    assert "There are none" in linkage_report(ft.RecordLinker().fit(table), table).to_html()


def test_invalid_arguments_are_named(tables, linker):
    choices, queries = tables
    with pytest.raises(ValueError, match="linker must be a RecordLinker"):
        linkage_report(ft.Matcher(), *tables)
    with pytest.raises(ValueError, match="choices has 3 rows"):
        linkage_report(linker, choices[:3], queries)
    with pytest.raises(ValueError, match="query_ids has 1 items"):
        linkage_report(linker, *tables, query_ids=["a"])
    with pytest.raises(ValueError, match=r"labeled_pairs\[0\] is \(0, 40\)"):
        linkage_report(linker, *tables, [(0, 40)])
    with pytest.raises(ValueError, match="groups must have the shape"):
        linkage_report(linker, choices, groups=[0])


@pytest.mark.unsanitized
def test_labels_saved_in_a_browser_correct_the_result(browser, tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    choices, queries = tables[0], tables[1].rename(columns=FIELDS)
    queries["id"] = f'="{MARKUP}",' + queries["id"]
    queries["street"] += MARKUP
    for name, table in (("choices", choices), ("queries", queries)):
        table.rename(columns={"city": MARKUP}).to_json(
            f"{name}.jsonl", orient="records", lines=True
        )
    Path("earlier.csv").write_text("query,choice\n")
    with Path("earlier.csv").open("a", newline="") as file:
        csv.writer(file).writerow([queries["id"][0], "C-002"])

    def run_match(*options):
        arguments = "match queries.jsonl choices.jsonl --text name --text street --id id --copy id"
        result = CliRunner().invoke(main, [*arguments.split(), "--text", MARKUP, *options])
        assert result.exit_code == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    run_match("--pairs", "earlier.csv", "--report", "page.html")
    page, requests, errors = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(url := (tmp_path / "page.html").as_uri())
    page.wait_for_selector("body[data-drawn]")
    assert page.locator("img").count() == 0
    assert MARKUP in page.locator(".pair").first.inner_text()
    assert page.locator(".pair mark").count() > 0
    page.locator(".pair:has(.matched)").first.get_by_label("Different").check()
    page.locator(".pair:not(:has(.matched))").first.get_by_label("Same").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save labels").click()
    download.value.save_as("pairs.csv")
    assert (requests, errors) == ([url], [])

    labels = pd.read_csv("pairs.csv")
    assert sorted(labels["is_match"]) == [0, 1, 1]
    match_ids = {f"'{row['id']}": row["match_id"] for row in run_match("--pairs", "pairs.csv")}
    for query_id, choice_id, is_match in labels.itertuples(index=False):
        assert (match_ids[query_id] == choice_id) == is_match

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert all("assert " in block for block in EXAMPLES[page])
    exec(compile("\n".join(EXAMPLES[page]), page, "exec"), {})


def test_api_reference_is_up_to_date():
    tool = runpy.run_path(ROOT / "tools" / "make_api_reference.py")
    assert tool["PAGE"].read_text("utf-8") == tool["render_page"](), (
        "run tools/make_api_reference.py"
    )


def test_readme_links_every_page_and_no_link_is_broken():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = {
        page: {
            (page.parent / link).resolve()
            for link in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text("utf-8"))
        }
        for page in pages
    }
    assert {page.resolve() for page in pages[1:]} <= links[pages[0]]
    assert [link for page_links in links.values() for link in page_links if not link.exists()] == []

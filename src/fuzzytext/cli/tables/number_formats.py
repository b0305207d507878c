"""The zero-padding number formats of an .xlsx sheet, which calamine does not read."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import fromstring, iterparse
from zipfile import ZipFile

lazy from xlsxwriter.utility import xl_cell_to_rowcol

# A digit placeholder, or else a literal: escaped, quoted or bare.
_TOKEN = re.compile(r'([0#])|\\(.)|"([^"]*)"|([-+() ])')
# A locale, a colour, and the sections for text and negative numbers do not affect an identifier.
_IGNORED_PARTS = re.compile(r"^(\[(\$-\w+|[A-Za-z]+)\])+|;[^;]*(;;?@)?$")


def _is_padding(code: str) -> bool:
    """Return whether `code` has only literals and several placeholders, of which the first is 0."""
    placeholders = "".join(placeholder for placeholder, *_ in _TOKEN.findall(code))
    return len(placeholders) > 1 and placeholders[0] == "0" and not _TOKEN.sub("", code)


def find_padded_cells(file: IO[bytes], sheet_name: str) -> Iterator[tuple[int, int, str]]:
    """Yield the row index, column index and format of each cell with a format such as 00000."""
    with ZipFile(file) as archive:
        styles = fromstring(archive.read("xl/styles.xml"))
        codes = {
            element.get("numFmtId"): code
            for element in styles.iterfind("{*}numFmts/*")
            if _is_padding(code := _IGNORED_PARTS.sub("", element.get("formatCode", "")))
        }
        if not codes:
            return
        style_codes = [
            codes.get(style.get("numFmtId")) for style in styles.iterfind("{*}cellXfs/*")
        ]
        sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
        sheet = next(sheet for sheet in sheets if sheet.get("name") == sheet_name)
        link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
        for _, element in iterparse(
            archive.open(target[1:] if target[0] == "/" else f"xl/{target}")
        ):
            if element.tag.endswith("}c") and (style_code := style_codes[int(element.get("s", 0))]):
                row, column = xl_cell_to_rowcol(element.attrib["r"])
                yield row, column, style_code
            element.clear()


def format_padded(number: int, code: str) -> str:
    """Return the non-negative `number` as a spreadsheet shows it under the format `code`."""
    tokens = _TOKEN.findall(code)
    width = sum(bool(placeholder) for placeholder, *_ in tokens)
    digits = str(number).zfill(width)
    # The first placeholder takes the digits that exceed the width.
    parts = iter([digits[: len(digits) - width + 1], *digits[len(digits) - width + 1 :]])
    return "".join(next(parts) if placeholder else "".join(text) for placeholder, *text in tokens)

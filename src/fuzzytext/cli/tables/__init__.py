"""Reading tables in batches, and writing them back with added columns.

Each format has a module that converts between files and `Batch` objects, and never sees another
format: `arrow` and `columns` hold the only conversions between typed values, Arrow arrays and text.
The format modules are imported lazily, because they load NumPy and Arrow.
"""

from fuzzytext.cli.tables.reading import open_table, read_examples
from fuzzytext.cli.tables.source import Source
from fuzzytext.cli.tables.writing import add_columns, check_output_name, write_table

__all__ = [
    "Source",
    "add_columns",
    "check_output_name",
    "open_table",
    "read_examples",
    "write_table",
]

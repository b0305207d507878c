"""The experiments of the source papers, repeated on comparable data. Each module is a command."""

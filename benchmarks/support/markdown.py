"""Markdown tables, printed one row at a time so that slow runs show progress."""


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*titles):
    print_row(*titles)
    print_row(*["---"] * len(titles))


def format_seconds(seconds):
    if seconds >= 0.9995:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 0.9995e-3 else f"{seconds * 1e6:.3g} µs"


def format_ratio(ratio):
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.1f}×"

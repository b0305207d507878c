"""Shared plotting helpers. User text must pass through `format_label` or `format_hover`."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
from plotly.colors import qualitative

from fuzzytext.evaluation.top_terms import Terms
from fuzzytext.report.escaping import format_hover, format_label

BLUE, GREY = "#2f74b8", "#9aa5b1"
COLOUR_SCALE = [[0, "#ffffff"], [0.25, "#b9d5ee"], [1, "#0b3c74"]]
MAX_PANELS, PANELS_PER_ROW = 24, 4

_COLOURS = [*qualitative.D3, *qualitative.Dark24]
_AXIS = {
    "automargin": True,
    "gridcolor": "#e6eaee",
    "zeroline": False,
    "ticklabelstandoff": 4,
    "title": {"standoff": 14},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#1f2933"},
        "margin": {"l": 20, "r": 20, "t": 30, "b": 20},
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
        "showlegend": False,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def get_colour(index: int) -> str:
    return str(_COLOURS[index % len(_COLOURS)])


def make_figure(traces: list[Any], height: int = 380, **layout: Any) -> Any:
    return go.Figure(traces, {"template": _TEMPLATE, "height": height, **layout})


def make_ticks(
    names: Sequence[object], positions: Any = None, max_length: int = 32
) -> dict[str, Any]:
    """Return a numeric axis labelled `names`; plotly would merge equal names and parse dates."""
    return {
        "tickvals": list(range(len(names))) if positions is None else positions,
        "ticktext": [format_label(name, max_length) for name in names],
        "showgrid": False,
    }


def _make_bars(names: Sequence[object], values: Sequence[float], colour: Any, **axes: str) -> Any:
    return go.Bar(
        x=list(values),
        y=list(range(len(names))),
        orientation="h",
        marker_color=colour,
        hoverinfo="text",
        hovertext=[
            format_hover(name, f"{value:.3g}" if isinstance(value, float) else f"{value:,}")
            for name, value in zip(names, values, strict=True)
        ],
        **axes,
    )


def plot_bars(
    names: Sequence[object], values: Sequence[float], title: str, colour: Any = BLUE
) -> Any:
    return make_figure(
        [_make_bars(names, values, colour)],
        100 + 22 * len(names),
        xaxis={"title": title},
        yaxis=make_ticks(names, max_length=44) | {"autorange": "reversed"},
    )


def plot_term_panels(term_lists: list[tuple[str, Terms]]) -> Any:
    """Plot a bar chart for each of the first `MAX_PANELS` (title, terms) pairs."""
    term_lists = term_lists[:MAX_PANELS]
    n_rows = -(-len(term_lists) // PANELS_PER_ROW)
    n_bars = min(20, max(len(terms) for _, terms in term_lists))
    row_height = 45 + 18 * n_bars
    traces, titles, axes = [], [], dict[str, Any]()
    for panel, (title, terms) in enumerate(term_lists):
        row, column = divmod(panel, PANELS_PER_ROW)
        left, top = column / PANELS_PER_ROW, 1 - row / n_rows
        right = left + 0.98 / PANELS_PER_ROW
        bottom = top - (1 - 40 / row_height) / n_rows
        names = [term for term, _ in terms[:n_bars]]
        weights = [weight for _, weight in terms[:n_bars]]
        suffix = str(panel + 1) if panel else ""
        traces.append(
            _make_bars(names, weights, get_colour(panel), xaxis=f"x{suffix}", yaxis=f"y{suffix}")
        )
        axes[f"xaxis{suffix}"] = {
            "domain": [(left + right) / 2, right],
            "visible": False,
            "anchor": f"y{suffix}",
        }
        axes[f"yaxis{suffix}"] = make_ticks(names, max_length=16) | {
            "domain": [bottom, top],
            "range": [n_bars - 0.5, -0.5],
            "anchor": f"x{suffix}",
        }
        titles.append(
            {
                "text": f"<b>{format_label(title, 26)}</b>",
                "x": (left + right) / 2,
                "y": top,
                "xref": "paper",
                "yref": "paper",
                "xanchor": "center",
                "yanchor": "bottom",
                "showarrow": False,
            }
        )
    return make_figure(traces, 50 + n_rows * row_height, annotations=titles, **axes)

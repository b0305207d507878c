"""The figures of the cluster report."""

from collections.abc import Callable
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from scipy.cluster.hierarchy import dendrogram

from fuzzytext.report.escaping import format_hover, format_label
from fuzzytext.report.plotting import BLUE, COLOUR_SCALE, GREY, get_colour, make_figure, make_ticks

MAX_NAMES, MAX_LEAVES = 60, 60


def _find_largest_clusters(labels: NDArray[Any]) -> list[int]:
    cluster_ids, sizes = np.unique(labels, return_counts=True)
    return sorted(cluster_ids[np.argsort(-sizes, kind="stable")[:MAX_NAMES]].tolist())


def plot_document_map(
    positions: NDArray[Any], labels: NDArray[Any], names: list[str], hover_texts: list[str]
) -> Any:
    named_clusters = _find_largest_clusters(labels)
    groups = [(format_label(names[j]), get_colour(j), labels == j) for j in named_clusters]
    if (is_unnamed := ~np.isin(labels, named_clusters)).any():
        groups.append(("smaller clusters", GREY, is_unnamed))
    traces = [
        go.Scatter(
            x=positions[mask, 0],
            y=positions[mask, 1],
            mode="markers",
            name=name,
            marker={"color": colour, "size": 6 if len(labels) > 300 else 10, "opacity": 0.75},
            hoverinfo="text",
            hovertext=[hover_texts[row] for row in np.flatnonzero(mask)],
        )
        for name, colour, mask in groups
    ]
    annotations = []
    for j in named_clusters:
        x, y = np.median(positions[labels == j], axis=0).tolist()
        style = {
            "showarrow": False,
            "bgcolor": "rgba(255,255,255,0.8)",
            "bordercolor": get_colour(j),
        }
        annotations.append({"x": x, "y": y, "text": str(j), "yshift": 12, **style})
    hidden = {"visible": False}
    return make_figure(
        traces, 640, showlegend=True, xaxis=hidden, yaxis=hidden, annotations=annotations
    )


def plot_similarity_matrix(factors: NDArray[Any], labels: NDArray[Any], names: list[str]) -> Any:
    """Plot the cosines between the rows of `factors`. `labels` must be sorted."""
    named_clusters = _find_largest_clusters(labels)
    starts, stops = (
        labels.searchsorted(named_clusters),
        labels.searchsorted(named_clusters, "right"),
    )
    middles = ((starts + stops - 1) / 2).tolist()
    # Skip tick labels that would overlap the previous one.
    tick_indices = [0]
    for i, middle in enumerate(middles):
        if middle - middles[tick_indices[-1]] >= len(labels) / 45:
            tick_indices.append(i)
    positions = [middles[i] for i in tick_indices]
    heatmap = go.Heatmap(
        z=np.rint(100 * np.clip(factors @ factors.T, 0, 1)).astype(np.uint8),
        zmin=0,
        zmax=100,
        colorscale=COLOUR_SCALE,
        colorbar={"ticksuffix": "%", "thickness": 12},
        hovertemplate="cosine %{z}%<extra></extra>",
    )
    boxes = [
        {
            "type": "rect",
            "x0": a,
            "y0": a,
            "x1": b,
            "y1": b,
            "line": {"color": "#d9480f", "width": 1},
        }
        for a, b in zip((starts - 0.5).tolist(), (stops - 0.5).tolist(), strict=True)
    ]
    return make_figure(
        [heatmap],
        720,
        shapes=boxes,
        xaxis=make_ticks([named_clusters[i] for i in tick_indices], positions)
        | {"constrain": "domain"},
        yaxis=make_ticks([names[named_clusters[i]] for i in tick_indices], positions)
        | {"autorange": "reversed", "scaleanchor": "x", "constrain": "domain"},
    )


def plot_cluster_count_scores(curves: dict[Any, dict[int, float]]) -> Any:
    """Plot the score of each number of clusters, for each group."""
    traces = []
    for index, (group, scores) in enumerate(curves.items()):
        counts, best = sorted(scores), max(scores, key=scores.__getitem__)
        traces.append(
            go.Scatter(
                x=counts,
                y=[scores[k] for k in counts],
                mode="lines+markers",
                name=format_label(group),
                marker={
                    "color": get_colour(index),
                    "size": [14 if k == best else 6 for k in counts],
                },
                hoverinfo="text",
                hovertext=[format_hover(group, f"{k} clusters: {scores[k]:.3f}") for k in counts],
            )
        )
    return make_figure(
        traces, showlegend=len(curves) > 1, xaxis={"title": "clusters"}, yaxis={"title": "score"}
    )


def plot_dendrogram(merges: NDArray[Any], get_node_name: Callable[[int], str]) -> Any:
    """Plot the last merges of a linkage matrix. `get_node_name` takes a node's index in it."""
    layout: Any = dendrogram(merges, MAX_LEAVES, "lastp", no_plot=True)
    names = list(map(get_node_name, layout["leaves"]))
    x, y = (
        [coordinate for link in layout[key] for coordinate in (*link, None)]
        for key in ("dcoord", "icoord")
    )
    return make_figure(
        [go.Scatter(x=x, y=y, mode="lines", line={"color": BLUE, "width": 1.5}, hoverinfo="x")],
        110 + 20 * len(names),
        xaxis={"title": "distance", "range": [0, 1.03 * merges[:, 2].max() or 1]},
        yaxis=make_ticks(names, list(range(5, 10 * len(names), 10)), 48)
        | {"autorange": "reversed"},
    )

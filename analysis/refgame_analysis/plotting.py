"""One look for every figure, in colours that colour-blind readers can tell apart."""

import io
import math
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#000000"]
MARKERS = "osD^vP*X"
GUIDE: dict[str, Any] = {"color": "#666666", "linewidth": 0.8, "linestyle": "--", "zorder": 0}


def style() -> AbstractContextManager[None]:
    return mpl.rc_context(
        {
            "font.size": 9,
            "axes.titlesize": 9.5,
            "axes.titleweight": "bold",
            "axes.titlelocation": "left",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": f"cycler(color={COLOURS})",
            "legend.frameon": False,
            "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
            "text.parse_math": False,  # A condition's name may hold dollar signs.
        }
    )


def panels(
    count: int, *, height: float, width: float = 8, across: int = 4, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows of `across`, each row `height` inches tall."""
    columns = min(count, across)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def legend_below(figure: Figure) -> None:
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=min(len(entries), 4))


def as_shares(axis: Axis) -> None:
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def render(figure: Figure) -> dict[str, bytes]:
    files = {}
    for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
        content = io.BytesIO()
        figure.savefig(content, format=suffix, dpi=200, metadata=metadata)
        figure.set_layout_engine("none")  # Working the layout out again would double the time.
        files[suffix] = content.getvalue()
    return files

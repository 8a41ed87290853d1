"""What the plots share: a colour per class, and users' text shown as it is."""

from collections.abc import Iterable
from typing import Any

from matplotlib import colormaps, pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

GREY = "0.6"
_LONGEST_TEXT = 24


def axes_or_new(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """Return `ax`, or for None those of a new figure of `size` inches."""
    return pyplot.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def class_colors(classes: Iterable[Any]) -> dict[Any, Any]:
    """Return a colour for each class, which is the same in every plot of one model."""
    classes = list(classes)
    if len(classes) <= 20:
        # The ten strong colours come first.
        return {each: colormaps["tab20"](2 * k % 20 + k // 10) for k, each in enumerate(classes)}
    return {each: colormaps["turbo"](k / (len(classes) - 1)) for k, each in enumerate(classes)}


def short(value: Any) -> str:
    """Return a value as one line. The middle of a long one goes, as ids often differ at the end."""
    text, half = " ".join(str(value).split()), _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}…{text[1 - half :]}"


def class_entries(colors: dict[Any, Any], shown: Iterable[Any]) -> list[tuple[Artist, str]]:
    """Return a legend entry for each class in `shown`."""
    shown = set(shown)
    return [
        (Line2D([], [], color=color, marker="o", linestyle=""), f"class {short(each)}")
        for each, color in colors.items()
        if each in shown
    ]


def add_legend(ax: Axes, entries: list[tuple[Artist, str]], **place: Any) -> None:
    """Put a legend at `place`, or else to the right of the plot."""
    handles, labels = [each[0] for each in entries], [each[1] for each in entries]
    place = place or {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    for text in ax.legend(handles, labels, **place).get_texts():
        text.set(parse_math=False, fontsize="small")

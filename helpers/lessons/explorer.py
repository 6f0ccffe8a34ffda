"""The frame that all explorers share: controls above one figure, which changes in place."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import anywidget
import ipywidgets as widgets
import plotly.graph_objects as go
import traitlets
from plotly.offline import get_plotlyjs

from helpers.handout.saving import HOW_TO_GO_ON


class View(NamedTuple):
    """What an explorer shows for one setting of its controls."""

    figure: go.Figure
    caption: str


class LiveFigure(anywidget.AnyWidget):
    """A Plotly figure, as JSON, that is redrawn without flicker.

    Plotly's own FigureWidget stays empty for good if the browser takes over two seconds to load
    its script, as slow laptops do. This widget starts at once, and loads the script afterwards.
    """

    _esm = Path(__file__).with_name("live_figure.js").read_text(encoding="utf-8")
    script = traitlets.Unicode().tag(sync=True)
    figure = traitlets.Unicode().tag(sync=True)


class Explorer(widgets.VBox):
    """Calls ``draw`` with the controls' values, by name, whenever one of them moves."""

    def __init__(self, draw: Callable[..., View], **controls: widgets.ValueWidget) -> None:
        self.draw = draw
        self.controls = controls
        self.plot = LiveFigure(script=get_plotlyjs())
        self.caption = widgets.HTML()
        self._redraw()
        for control in controls.values():
            control.style.description_width = "initial"
            control.layout.margin = "2px 24px 2px 2px"
            if hasattr(control, "continuous_update"):
                # Redrawing at every pixel of a drag would queue up work and trail behind the hand.
                control.continuous_update = False
                control.layout.width = "380px"
            control.observe(self._redraw, names="value")
        panel = widgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([panel, self.plot, self.caption])

    def _redraw(self, _: Any = None) -> None:
        self.figure, self.caption.value = self.draw(
            **{name: each.value for name, each in self.controls.items()}
        )
        self.plot.figure = self.figure.to_json()

    def __repr__(self) -> str:
        # The default lists all state, and would put Plotly's script into the saved notebook.
        return HOW_TO_GO_ON

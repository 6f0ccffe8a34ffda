"""Pool more or fewer of the lesson's 500 fits, and see what each kind of band does."""

from functools import partial

import ipywidgets as widgets

from helpers import PooledCurve, plot_curve, pooled_roc
from helpers.lessons.explorer import Explorer, View
from helpers.lessons.pooled_roc.prepared import Study

REPEATS = (1, 5, 20, 100)
SUBSETS = {"Training": "train", "Validation": "validation", "Test": "test"}
BANDS = {"Spread of single folds": "spread", "Interval for the mean": "confidence"}


def _draw(
    curves: dict[tuple[str, int, str], PooledCurve], subset: str, repeats: int, band: str, singles: bool
) -> View:
    curve = curves.get((subset, repeats, band), curves[subset, repeats, "spread"])
    width = (curve.table["upper"] - curve.table["lower"]).mean()
    caption = f"{curve.n_folds} curves. On average, the band is <b>{width:.2f}</b> high."
    if curve.band != band:
        caption += " This is still the spread: rows that the models have seen give no valid interval."
    return View(plot_curve(curve, folds=singles).update_layout(height=420), caption)


def explore_pooling(study: Study) -> Explorer:
    """The pooled curve of the study's first repeats. Every curve is pooled once, before the first move."""
    predictions = study.result.predictions
    curves = {
        (subset, repeats, band): pooled_roc(
            predictions[predictions["repeat"] <= repeats], subset=subset, band=band
        )
        for subset in SUBSETS.values()
        for repeats in REPEATS
        for band in BANDS.values()
        if (subset, band) != ("train", "confidence")
    }
    return Explorer(
        partial(_draw, curves),
        repeats=widgets.SelectionSlider(options=REPEATS, value=5, description="Repeats"),
        subset=widgets.Dropdown(options=list(SUBSETS.items()), value="validation", description="Rows"),
        band=widgets.Dropdown(options=list(BANDS.items()), description="Band"),
        singles=widgets.Checkbox(False, description="Show single folds", indent=False),
    )

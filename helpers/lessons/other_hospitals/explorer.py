"""Cleveland's model at another hospital, before and after its intercept is corrected there."""

from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd

from helpers import evaluate_fitted, plot_curve, pooled_calibration
from helpers.lessons.explorer import Explorer, View
from helpers.lessons.other_hospitals.prepared import (
    hospital_patients,
    local_and_others,
    risk_model,
    with_local_intercept,
)
from helpers.theme import COLOURS, DASHES

LOCAL_PATIENTS = (10, 20, 40, 80)


def _draw(
    final: Any, X: pd.DataFrame, y: pd.Series, hospital: pd.Series, name: str, n_local: int, sample: int
) -> View:
    local, others = local_and_others(hospital, name, n_local, seed=sample)
    can_correct = y[local].nunique() == 2
    models = {"Corrected": with_local_intercept(final, X.loc[local], y[local])} if can_correct else {}
    models["Unchanged"] = final
    results = {label: evaluate_fitted(model, X.loc[others], y[others]) for label, model in models.items()}
    curves = {label: pooled_calibration(result, points=5, band=None) for label, result in results.items()}
    figure = plot_curve(curves, title=f"{name}: the other {len(others)} patients").update_layout(height=380)
    if not can_correct:
        # The unchanged model keeps its look when it stands alone.
        figure.update_traces(line_color=COLOURS[1], fillcolor="white", selector={"legendgroup": "0"})
        figure.update_traces(line_dash=DASHES[1], selector={"name": "Unchanged"})
    risks = [
        f"<b>{each.predictions['score'].mean():.0%}</b> {label.lower()}" for label, each in results.items()
    ]
    caption = (
        f"{y[local].sum()} of the {n_local} local patients are ill"
        f"{'' if can_correct else ', so no correction is possible'}. "
        f"Of the others, <b>{y[others].mean():.0%}</b> are ill. Their mean risk is {' and '.join(risks)}."
    )
    return View(figure, caption)


def explore_correction() -> Explorer:
    """Controls for the hospital, the number of local patients, and which of them are drawn."""
    X, y, hospital = hospital_patients()
    at_home = hospital == "Cleveland"
    return Explorer(
        partial(_draw, risk_model().fit(X[at_home], y[at_home]), X, y, hospital),
        name=widgets.Dropdown(
            options=sorted(set(hospital[~at_home])), value="Long Beach", description="Hospital"
        ),
        n_local=widgets.SelectionSlider(options=LOCAL_PATIENTS, value=40, description="Local patients"),
        sample=widgets.IntSlider(value=1, min=1, max=10, description="Random sample"),
    )

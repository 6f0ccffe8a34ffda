"""Show what a correct answer does with the lesson's data, so that nobody has to add a cell for that."""

import builtins
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display

from helpers.checks.engine import silenced
from helpers.checks.errors import describe_error
from helpers.checks.feedback import notify, quoted
from helpers.checks.given_cells import read_names
from helpers.checks.variables import snapshot

MOST_ROWS = 6


def show_demo(expression: str, given: Mapping[str, Any], namespace: Mapping[str, Any]) -> None:
    """Evaluate one of a lesson's ``demos``, on copies of the given variables."""
    variables = {**vars(builtins), **namespace, **given}
    names = read_names(expression)
    if missing := sorted(names - variables.keys()):
        notify(f"To see it at work on the lesson's data, run the cell above that makes {quoted(missing)}.")
        return
    try:
        with silenced():
            result = eval(expression, {name: snapshot(variables[name]) for name in names})
    except Exception as error:
        notify(f"On the lesson's data, `{expression}` raised {describe_error(error, namespace)}")
        return
    if isinstance(result, pd.DataFrame | pd.Series):
        part = f" {len(result)} rows, of which these are the first" if len(result) > MOST_ROWS else ""
        notify(f"On the lesson's data, `{expression}` gives{part}:")
        display(pd.DataFrame(result).head(MOST_ROWS).map(_rounded))
    elif hasattr(result, "to_plotly_json"):
        notify(f"On the lesson's data, `{expression}` gives:")
        display(result)
    else:
        notify(f"On the lesson's data, `{expression}` gives `{_rounded(result)}`.")


def _rounded(value: Any) -> Any:
    """Plain Python values with two decimals, which are easier to read than NumPy's."""
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_rounded(item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return round(value, 2) + 0 if isinstance(value, float) else value

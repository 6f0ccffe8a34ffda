"""The tables of the course. ``data/SOURCES.md`` has their credits, columns and known problems."""

import json
from pathlib import Path

import pandas as pd

DATA = Path(__file__).parent / "data"


def load_german_credit() -> pd.DataFrame:
    """1,000 German bank loans. The target ``credit_risk`` is ``good`` (repaid) or ``bad``.

    Examples
    --------
    >>> load_german_credit()["credit_risk"].value_counts().to_dict()
    {'good': 700, 'bad': 300}
    """
    loans = _read("german_credit.csv")
    factors = json.loads((DATA / "german_credit_levels.json").read_text(encoding="utf-8"))["factors"]
    for name, factor in factors.items():
        in_order = loans[name].cat.set_categories(factor["levels"], ordered=factor["ordered"])
        loans[name] = in_order.cat.remove_unused_categories()
    return loans


def load_breast_cancer_ids() -> pd.DataFrame:
    """699 breast cytology samples, whose ``Id`` can repeat. The target is ``Class``.

    This is the original Wisconsin table, not the one that ships with scikit-learn.

    Examples
    --------
    >>> load_breast_cancer_ids()["Id"].nunique()
    645
    """
    return _read("breast_cancer.csv")


def load_mtcars() -> pd.DataFrame:
    """32 cars road-tested in 1974. The target is ``mpg``; ``model`` is a name, not a feature.

    Examples
    --------
    >>> load_mtcars().shape
    (32, 12)
    """
    return _read("mtcars.csv")


def load_heart_disease() -> pd.DataFrame:
    """303 Cleveland patients. The target ``num`` is 0 for no heart disease, and 1 to 4 for disease.

    Examples
    --------
    >>> len(load_heart_disease().dropna())
    297
    """
    return _read("heart_disease.csv")


def load_vowel() -> pd.DataFrame:
    """990 spoken vowels, 66 from each ``speaker``. The target ``Class`` has 11 labels.

    Examples
    --------
    >>> load_vowel()["speaker"].nunique()
    15
    """
    return _read("vowel.csv")


def load_bike_rentals() -> pd.DataFrame:
    """731 days of bike rentals in Washington, D.C., in order of ``date``. The target is ``rentals``.

    ``casual`` and ``registered`` add up to the target, so they are not features.

    Examples
    --------
    >>> load_bike_rentals()["date"].dt.year.value_counts().to_dict()
    {2012: 366, 2011: 365}
    """
    return _read("bike_rentals.csv", dates=["date"])


def load_heart_hospitals() -> pd.DataFrame:
    """920 patients from four places: the columns of `load_heart_disease`, and ``hospital``.

    In ``chol`` and ``trestbps``, a 0 stands for a missing value. It is left as it is in the source.

    Examples
    --------
    >>> load_heart_hospitals()["hospital"].value_counts().to_dict()
    {'Cleveland': 303, 'Budapest': 294, 'Long Beach': 200, 'Switzerland': 123}
    """
    return _read("heart_hospitals.csv")


def _read(name: str, dates: list[str] | None = None) -> pd.DataFrame:
    table = pd.read_csv(DATA / name, na_values=["?", ""], keep_default_na=False, parse_dates=dates)
    return table.astype(dict.fromkeys(table.select_dtypes(exclude=["number", "datetime"]), "category"))

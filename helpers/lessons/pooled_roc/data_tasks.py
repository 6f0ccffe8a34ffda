"""Tasks 1 to 3: clean the table, lock away a test set, and make the folds."""

import dis
import inspect
from types import FunctionType

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split

from helpers import make_folds
from helpers.checks import Json, as_function, as_parts, as_splits, as_table, require, task
from helpers.lessons.pooled_roc.prepared import N_REPEATS, N_SPLITS, SEED, Study, raw_patients
from helpers.lessons.splits import require_seed

FOLD_SEED = 7
LOADS_A_NUMBER = ("LOAD_CONST", "LOAD_SMALL_INT")  # Python 3.14 keeps small integers out of the constants.

Tables = list[pd.DataFrame]


def _raw_samples(rng: np.random.Generator) -> Tables:
    """Two samples of the raw table, with every grade of disease and missing values in new places."""
    raw, samples = raw_patients(), []
    for size in (40, 55):
        sample = raw.sample(size, random_state=rng, ignore_index=True)
        sample["num"] = np.arange(size) % 5
        for column, rows in zip(("ca", "thal"), rng.choice(size, (2, 3), replace=False), strict=True):
            sample.loc[rows, column] = "?"
        samples.append(sample)
    return samples


def _cleaned(answer: object, samples: Tables) -> Json:
    return [as_table(as_function(answer)(raw), ["disease"]) for raw in samples]


@task("Clean the table", cases=_raw_samples, probe=_cleaned)
def clean_patients(samples: Tables, seen: Json) -> str:
    for raw, columns in zip(samples, seen, strict=True):
        got = pd.DataFrame(columns)
        complete = raw[(raw != "?").all(axis=1)].astype(float)
        features = list(raw.columns.drop("num"))
        lost = ", ".join(f"`{name}`" for name in features if name not in got)
        require(not lost, f"You lost {lost}. Drop the incomplete rows, and keep all 13 features.")
        require(
            not got.isin(["?"]).any(axis=None),
            "Some cells still hold `?`. To pandas that is ordinary text, so `dropna` leaves it alone.",
        )
        require(not got.isna().any(axis=None), "Some cells are NaN. Drop the rows that hold them.")
        require(
            len(got) == len(complete),
            f"Of {len(raw)} rows, {len(complete)} are complete, but you return {len(got)}. "
            "Drop the incomplete rows, and only those.",
        )
        text = ", ".join(f"`{name}`" for name in got.select_dtypes(exclude=["number", "bool"]))
        require(not text, f"There is still text in {text}, such as `'3'` for 3. Convert it to numbers.")
        require("num" not in got, "`num` is still there. A model could read the target from it.")
        extra = ", ".join(f"`{name}`" for name in got if name not in [*features, "disease"])
        require(not extra, f"Remove {extra}: a model would take it for a feature.")
        require(
            not np.allclose(got["oldpeak"], np.trunc(complete["oldpeak"])),
            "`oldpeak` has lost its decimals. Not every feature is a whole number.",
        )
        require(
            np.allclose(got[features], complete[features]),
            "The features differ from those of the complete rows. Keep their values and their order.",
        )
        wrong = complete["num"][got["disease"].to_numpy() != (complete["num"] > 0)]
        require(
            wrong.empty,
            f"A patient whose `num` is {wrong.min():.0f} gets the wrong `disease`. "
            "It is 0 for no disease, and 1 for every grade of disease.",
        )
    return "On the whole table, that drops 6 patients and keeps 297."


def _patient_tables(rng: np.random.Generator) -> Tables:
    """So many tables that a plain shuffle cannot balance them all by luck."""
    tables = []
    for size in rng.integers(600, 1000, size=10):
        columns = {"patient": np.arange(size), "disease": (rng.random(size) < 0.4).astype(int)}
        tables.append(pd.DataFrame(columns, index=np.sort(rng.choice(2 * size, size, replace=False))))
    return tables


def _locked(answer: object, tables: Tables) -> Json:
    def parts(patients: pd.DataFrame) -> Json:
        pair = as_parts(as_function(answer)(patients.copy()), 2, "exactly two tables, `(rest, test)`")
        return [as_table(part, ["patient", "disease"])["patient"] for part in pair]

    splits = [parts(patients) for patients in tables]
    return {"splits": splits, "again": parts(tables[0]), "names the seed": _names_seed(answer)}


def _names_seed(answer: object) -> bool:
    """Whether the seed is in a function's code, its defaults or the variables that it reads."""
    if not isinstance(answer, FunctionType):
        return False
    values = [
        *(step.argval for step in dis.get_instructions(answer) if step.opname in LOADS_A_NUMBER),
        *(answer.__defaults__ or ()),
        *inspect.getclosurevars(answer).globals.values(),
    ]
    return any(isinstance(value, int) and value == SEED for value in values)


@task("Lock away a test set", cases=_patient_tables, probe=_locked)
def lock_away(tables: Tables, seen: Json) -> str:
    for patients, (rest, test) in zip(tables, seen["splits"], strict=True):
        size, disease = len(patients), patients["disease"].to_numpy()
        require(not set(rest) & set(test), "Some patients are in both tables, so nothing is locked away.")
        require(sorted(rest + test) == list(range(size)), "Every patient belongs in one table, once.")
        require(abs(len(rest) - 0.3 * size) > 2, "Your first table is the small one. Return `(rest, test)`.")
        require(
            abs(len(test) - 0.3 * size) <= 2,
            f"Your test set holds {len(test) / size:.0%} of the rows, and the task asks for 30%.",
        )
        require(
            abs(disease[test].sum() - disease.mean() * len(test)) <= 1.5,
            f"The split is not stratified: {disease[test].sum()} test patients are ill, but at the whole "
            f"table's fraction of ill patients it would be {disease.mean() * len(test):.0f}.",
        )
        require(
            np.ptp(test) > 0.6 * size,
            "Your test set comes from one end of the table. Files are often sorted, so draw it at random.",
        )
    require(
        set(seen["again"][1]) == set(seen["splits"][0][1]),
        "A second call locks away other patients. Use a fixed seed, so that the test set stays the same.",
    )
    _, usual = train_test_split(tables[0], test_size=0.3, stratify=tables[0]["disease"], random_state=SEED)
    require(
        seen["names the seed"] or set(seen["again"][1]) == set(usual["patient"]),
        f"The split is valid, but the check finds no seed {SEED} in it. Use that one, as the task asks.",
    )
    return "The test set has the table's fraction of ill patients, and is the same on every run."


@task(
    "Make 500 folds",
    cases=lambda rng: Study().y_rest.to_numpy(),
    probe=lambda answer, _: as_splits(answer),
    given=lambda: {name: getattr(Study(), name) for name in ("X_rest", "y_rest")},
)
def repeated_folds(disease: np.ndarray, seen: Json) -> str:
    rows = list(range(len(disease)))
    require(len(seen) != N_SPLITS, "These 5 folds are one repeat. The task asks for 100 repeats.")
    require(len(seen) == N_SPLITS * N_REPEATS, f"You have {len(seen)} splits. 100 repeats of 5 make 500.")
    for train, validation in seen:
        size = len(train) + len(validation)
        require(size <= len(rows), f"A split holds {size} rows, and `X_rest` has 207. Split `X_rest` alone.")
        require(
            sorted(train + validation) == rows,
            "Each split must hold the positions 0 to 206, each on one side. Index labels are not positions.",
        )
        require(len(train) > len(validation), "Each pair is the wrong way round: training rows come first.")
        require(
            abs(len(validation) - len(rows) / N_SPLITS) < 2,
            f"A fold has {len(validation)} validation rows, not a fifth of 207. Make 5 folds per repeat.",
        )
    folds = [frozenset(validation) for _, validation in seen]
    repeats = [frozenset(folds[start : start + N_SPLITS]) for start in range(0, len(folds), N_SPLITS)]
    require(
        all(len(frozenset().union(*repeat)) == len(rows) for repeat in repeats),
        "Within a repeat, some rows are validated twice and others never. Each belongs in exactly one fold.",
    )
    require(
        len(set(repeats)) == N_REPEATS,
        f"Your repeats are not all different: only {len(set(repeats))} of 100. Each needs its own shuffle.",
    )
    ill = [disease[validation].sum() for _, validation in seen]
    require(
        np.ptp(ill) <= 2,
        f"The folds hold from {min(ill)} to {max(ill)} ill patients. Stratify them on `y_rest`.",
    )
    require(
        folds != [frozenset(validation) for _, validation in Study().folds],
        "These are the ready-made `study.folds`, whose seed is 101. Make your own, with the seed 7.",
    )
    how = {"n_splits": N_SPLITS, "n_repeats": N_REPEATS, "random_state": FOLD_SEED}
    seeded = [
        make_folds(disease, stratify=disease, **how),
        RepeatedStratifiedKFold(**how).split(disease, disease),
    ]
    require_seed(seen, seeded, FOLD_SEED, "RepeatedStratifiedKFold")
    return "Each patient is now validated 100 times, each time together with different patients."

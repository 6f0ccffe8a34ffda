"""Each of the capstone's faults matters, none is marked, and the template works on a stranger's table."""

import io
import re
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

from helpers import make_folds
from helpers.checks import Outcome, assess
from helpers.instructor.building import tags
from helpers.lessons.capstone import LESSON, made_up_visits
from tests.lessons.course import exercise, solution, tagged
from tests.lessons.given_cells import notebook_names

STEPS = ("target", "features", "folds", "screen", "scores", "interval")
# What the model answer to question 9A says of each fault that is left in alone.
QUOTED = {"target": 0.85, "features": 0.85, "folds": 0.7, "screen": 0.6, "scores": 0.5}


@cache
def names():
    return notebook_names("09_capstone")


def repaired_steps(fault=None):
    return {step: names()[f"refereed_{step}"] for step in STEPS if step != fault}


@cache
def analysis(fault=None, clinic=None, n_repeats=5):
    """The notebook's analysis with every step repaired but ``fault``."""
    steps = repaired_steps(fault)
    if n_repeats != 5:
        groups = None if fault == "folds" else "patient"
        steps["folds"] = lambda visits: make_folds(
            visits, n_repeats=n_repeats, stratify="outcome", groups=groups, random_state=9
        )
    return names()["analyse"](names()["visits"] if clinic is None else made_up_visits(clinic), **steps)


def verdict(task_id, answer):
    return assess(LESSON.task(task_id), {task_id: answer}, 0)


@pytest.mark.parametrize("step", STEPS)
def test_each_step_of_the_draft_fails_its_own_check(step):
    assert verdict(f"refereed_{step}", names()[f"draft_{step}"]).outcome is Outcome.NOT_YET


@pytest.mark.parametrize("fault", QUOTED)
def test_each_fault_alone_raises_the_figure_as_the_model_answer_says(fault):
    assert analysis(fault)[0] > analysis()[0] + 0.03
    assert analysis(fault)[0] == pytest.approx(QUOTED[fault], abs=0.05)


@pytest.mark.parametrize("fault", QUOTED)
def test_each_fault_raises_the_figure_in_other_clinics_too(fault):
    rises = [
        analysis(fault, clinic, n_repeats=1)[0] - analysis(None, clinic, n_repeats=1)[0]
        for clinic in (10, 11, 12)
    ]
    assert min(rises) > 0
    assert np.mean(rises) > 0.03


def test_the_drafts_interval_is_about_a_third_as_wide_around_the_same_figure():
    sound, narrow = analysis(), analysis("interval")
    assert sound == pytest.approx((0.45, 0.3, 0.6), abs=0.05)
    assert narrow[0] == sound[0]
    assert np.ptp(narrow) / np.ptp(sound) == pytest.approx(1 / 3, abs=0.03)
    assert (names()["visits"]["outcome"] == "relapse").mean() == pytest.approx(0.3, abs=0.03)


def test_the_model_answer_quotes_the_interval_of_the_model_report():
    """nbval holds the stored output to the code, and this holds the text to the stored output."""
    notebook = solution("09_capstone")
    estimate, low, high = re.search(
        r"report\(visits\)` gives `\((.+?), (.+?), (.+?)\)", str(notebook)
    ).groups()
    text = " ".join(" ".join(cell.source.split()) for cell in tagged(notebook, "written"))
    assert estimate in text and f"{low} to {high}" in text


def test_a_report_made_of_the_repaired_steps_passes():
    report = partial(names()["analyse"], **repaired_steps())
    assert verdict("refereed_report", report).outcome is Outcome.CORRECT


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("target", "not 1 for `relapse`"),
        ("features", "`steroid_courses`"),
        ("folds", "someone it knows"),
        ("screen", "the same ten features"),
        ("scores", "fitted on or stopped on"),
        ("interval", "too narrow"),
    ],
)
def test_a_report_with_one_fault_left_in_is_told_which(fault, words):
    report = partial(names()["analyse"], **repaired_steps(fault))
    assert words in verdict("refereed_report", report).message


def test_a_report_on_another_table_than_its_argument_is_told_so():
    def report(_):
        return names()["analyse"](names()["visits"], **repaired_steps())

    assert "The table that was passed in has" in verdict("refereed_report", report).message


def test_the_draft_is_not_marked_and_no_prompt_names_a_fault():
    cells = [cell for cell in exercise("09_capstone").cells if "hint" not in tags(cell)]
    assert not any("#" in cell.source for cell in cells if "def draft_" in cell.source)
    prompts = "\n".join(cell.source for cell in cells if cell.source.startswith("### Task"))
    assert not re.search("leak|steroid|group|stable|eval_set|overlap|corrected", prompts, re.IGNORECASE)


def template():
    """The variables of the exercise's template cells, run with nothing else of the notebook."""
    namespace = {}
    for cell in tagged(exercise("09_capstone"), "template"):
        exec(cell.source, namespace)
    return namespace


def test_the_template_keeps_the_sign_of_a_limit_just_below_zero(capsys):
    template()["show"]("difference", 0.01, -0.005, 0.03)
    assert capsys.readouterr().out == "difference: 0.010, 95% interval -0.005 to 0.030\n"


def customers(signal):
    """A made-up table as `read_csv` gives it, with gaps in its index. Each customer has three like rows."""
    rng = np.random.default_rng(0)
    left = np.arange(100) < 30
    people = pd.DataFrame(
        {
            "customer id": [f"C-{number}" for number in range(100)],
            "spend [€]": rng.normal(size=100) + signal * left,
            "age<30": rng.choice(["True", "False", ""], 100),
            "plan": rng.choice(["basic", "plus", "< 5 GB", ""], 100),
            "town": [f"town {number}" for number in rng.integers(60, size=100)],
            "exit survey": np.where(left, "sent", ""),
            "status": np.where(left, "left", "stayed"),
        }
    )
    rows = people.loc[people.index.repeat(3)].assign(calls=rng.choice([1, 2, 5, np.nan], 300))
    return pd.read_csv(io.StringIO(rows.to_csv(index=False))).sample(frac=0.97, random_state=0)


def printed_figures(table, capsys, **changes):
    settings = {"target": "status", "positive": "left", "group": "customer id", "leave_out": ["exit survey"]}
    names, figures = template(), []
    names["display"] = figures.append
    results = names["report_on"](table, **{"measure": "average_precision", **settings, **changes})
    assert list(results) == ["logistic regression", "XGBoost"]
    assert sum(trace.name.startswith(tuple(results)) for trace in figures[0].data) == 2
    numbers, _, *lines = capsys.readouterr().out.splitlines()
    assert numbers.startswith("Read as numbers: ['spend [€]'")
    assert lines[-1].startswith("logistic regression minus XGBoost")
    *figures, difference = [[float(number) for number in re.findall(r"-?\d\.\d+", line)] for line in lines]
    assert difference[0] == pytest.approx(figures[-2][0] - figures[-1][0], abs=0.015)
    return figures


def test_the_template_finds_the_signal_in_a_table_from_elsewhere(capsys):
    (baseline,), *models = printed_figures(customers(signal=2), capsys)
    assert baseline == pytest.approx(0.3, abs=0.02)
    assert len(models) == 2
    for estimate, low, high in models:
        assert baseline < low < estimate < high


@pytest.mark.filterwarnings("ignore:.*constant")
def test_the_template_finds_nothing_where_only_ids_and_late_columns_tell(capsys):
    _, *models = printed_figures(customers(signal=0).convert_dtypes(), capsys, measure="auc")
    for _, low, high in models:
        assert low < 0.5 < high


def test_the_template_works_without_groups_and_with_one_name_to_leave_out(capsys):
    table = customers(signal=2).drop_duplicates("customer id")[["spend [€]", "exit survey", "status"]]
    _, *models = printed_figures(table, capsys, group=None, leave_out="exit survey", measure="auc")
    # Two unit normals that lie 2 apart have an AUC of 0.92.
    for _, low, high in models:
        assert low < 0.92 < high


def one_row_a_customer():
    table = customers(signal=2).drop_duplicates("customer id").sort_values("status")
    return table[["spend [€]", "status"]].reset_index(drop=True)


@pytest.mark.parametrize("slip", ["one n.d.", "one <5", "decimal commas"])
def test_the_template_refuses_numbers_stored_as_text(slip, capsys):
    table = one_row_a_customer().round(2).astype(str)
    if slip == "decimal commas":
        table["spend [€]"] = table["spend [€]"].str.replace(".", ",")
    else:
        table.loc[3, "spend [€]"] = slip.removeprefix("one ")
    with pytest.raises(ValueError, match="numbers stored as text"):
        printed_figures(table, capsys, group=None, leave_out=[])


@pytest.mark.parametrize(("cells", "shown"), [(["1", "2", "n.d."], "['n.d.']"), (["1", "2"], "['1', '2']")])
def test_the_template_shows_the_cells_that_it_refuses(cells, shown):
    with pytest.raises(ValueError, match=re.escape(f"such as {shown}")):
        template()["checked_feature"](pd.Series(cells, name="ward"))


def test_the_template_takes_codes_once_they_are_cast_as_its_error_says(capsys):
    table = one_row_a_customer().assign(ward=lambda table: np.resize(["1", "2", "3", "4a"], len(table)))
    with pytest.raises(ValueError, match='astype\\("category"\\)'):
        printed_figures(table, capsys, group=None, leave_out=[])
    _, *models = printed_figures(
        table.astype({"ward": "category"}), capsys, group=None, leave_out=[], measure="auc"
    )
    assert all(estimate > 0.8 for estimate, _, _ in models)


@pytest.mark.parametrize(
    ("name", "step", "shuffled"), [("Unnamed: 0", 9, True), ("nr", 1, True), ("nr", 9, False)]
)
def test_the_template_refuses_a_saved_row_number(name, step, shuffled, capsys):
    table = one_row_a_customer().assign(**{name: lambda table: step * table.index})
    with pytest.raises(ValueError, match="looks like a row number"):
        printed_figures(
            table.sample(frac=1, random_state=0) if shuffled else table, capsys, group=None, leave_out=[]
        )


def test_the_write_up_comes_from_the_saved_file_and_overwrites_none(tmp_path):
    names, figures, path = template(), [], tmp_path / "predictions.csv"
    settings = {"target": "status", "positive": "left", "group": None, "leave_out": [], "measure": "auc"}
    names["display"] = figures.append
    result = names["report_on"](one_row_a_customer(), **settings)["logistic regression"]
    table = names["write_up"](result, threshold=0.3, path=path).set_index("measure")
    saved = pd.read_csv(path)
    found = (saved.loc[saved["truth"] == "left", "score"] >= 0.3).mean()
    assert table.loc["sensitivity", "estimate"] == pytest.approx(found)
    assert len(figures) == 4
    with pytest.raises(FileExistsError):
        names["write_up"](result, threshold=0.5, path=path)

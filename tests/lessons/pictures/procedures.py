"""Pictures of procedures: what is done in which order. Their numbers are made up."""

from tests.lessons.pictures.canvas import (
    BLUE,
    GREEN,
    ORANGE,
    PALE,
    PURPLE,
    TRAINING,
    VALIDATION,
    VERMILION,
    Canvas,
    tint,
)


def ranks():
    canvas = Canvas(190)
    importances = ((0.5, 0.3, 0.2), (0.3, 0.6, 0.1), (0.6, 0.1, 0.3))
    for left, title in ((110, "Importances"), (540, "Ranks within each fold")):
        canvas.text(left + 133, 18, title)
        canvas.tiles(left, 34, ["white"] * 3, ["feature A", "feature B", "feature C"], step=90)
    for fold, values in enumerate(importances):
        y, places = 68 + 38 * fold, [sum(other >= value for other in values) for value in values]
        canvas.text(30, y + 15, f"Fold {fold + 1}", anchor="lm")
        canvas.tiles(110, y, [PALE] * 3, values, step=90)
        canvas.arrow((410, y + 15), (510, y + 15))
        canvas.tiles(540, y, [BLUE if place == 1 else tint(BLUE) for place in places], places, step=90)
    return canvas


def permutation():
    canvas, rows = Canvas(255), ((63, 1, 233), (41, 2, 204), (57, 3, 354), (49, 4, 266))
    for left, title, order in (
        (60, "Validation rows as they are", (0, 1, 2, 3)),
        (500, "The same rows, with cp shuffled", (2, 0, 3, 1)),
    ):
        canvas.text(left + 148, 18, title)
        canvas.tiles(left, 32, ["white"] * 3, ["age", "cp", "chol"], step=100)
        for at, (age, _, chol) in enumerate(rows):
            canvas.tiles(
                left, 62 + 33 * at, [PALE, tint(ORANGE), PALE], [age, rows[order[at]][1], chol], step=100
            )
        canvas.arrow((left + 148, 194), (left + 148, 212))
        canvas.box(left, 214, 296, 32, tint(BLUE), "AUC of the one fitted model")
    canvas.text(428, 230, "minus")
    return canvas


def sealed_steps():
    canvas = Canvas(230)
    split, choose, fit = (
        (PALE, "split into\nfolds"),
        (tint(ORANGE), "choose\nfeatures"),
        (TRAINING, "fit the\nmodel"),
    )
    for y, name, colour, steps, inside in (
        (20, "Leaky", VERMILION, (choose, split, fit), 1),
        (130, "Sealed", BLUE, (split, choose, fit), 2),
    ):
        canvas.text(20, y + 36, name, anchor="lm", colour=colour, size=17)
        canvas.chain(100, y + 10, [*steps, (VALIDATION, "score the\nvalidation rows")], width=146, gap=44)
        left = 100 + 190 * (3 - inside) - 10
        canvas.box(left, y, 190 * inside - 24, 92, None, edge=colour)
        canvas.text(left + 95 * inside - 12, y + 77, "training rows only", colour=colour)
    return canvas


def clinic():
    canvas = Canvas(170)
    canvas.arrow((40, 90), (830, 90))
    canvas.text(815, 110, "time")
    moments = (
        (130, "Enrolment", ""),
        (350, "A visit", "The model has to predict now."),
        (690, "End of follow-up,\nafter two years", "The outcome is known."),
    )
    for (x, name, remark), colour in zip(moments, (PURPLE, BLUE, GREEN), strict=True):
        canvas.box(x - 80, 16, 160, 50, tint(colour), name)
        canvas.dot(x, 90, colour, 8)
        canvas.text(x, 130, remark)
    return canvas


def steps_of_an_analysis():
    canvas = Canvas(160)
    names = ("target", "features", "folds", "screen", "scores", "interval")
    canvas.chain(20, 44, [(tint(BLUE), name) for name in names], width=108)
    for at in range(len(names)):
        canvas.text(74 + 142 * at, 22, f"Task {at + 1}")
    canvas.line((20, 108), (20, 118), (838, 118), (838, 108))
    canvas.text(430, 138, "Task 7: the whole analysis")
    return canvas


PICTURES = (ranks, permutation, sealed_steps, clinic, steps_of_an_analysis)

"""Pictures of the ways to split rows."""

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


def folds():
    canvas = Canvas(200)
    for fold in range(3):
        canvas.text(200 + 190 * fold, 20, f"Fold {fold + 1}")
        y = 40 + 50 * fold
        canvas.text(20, y + 20, f"Split {fold + 1}", anchor="lm")
        for part in range(3):
            fill, words = (VALIDATION, "validation rows") if part == fold else (TRAINING, "training rows")
            canvas.box(108 + 190 * part, y, 184, 40, fill, words)
        canvas.arrow((682, y + 20), (716, y + 20))
        canvas.text(724, y + 20, f"result of model {fold + 1}", anchor="lm")
    return canvas


def strata():
    canvas = Canvas(215)
    good, bad = tint(GREEN), ORANGE
    canvas.text(20, 22, "Sort into piles, shuffle each, and count off the folds", anchor="lm")
    for y, name, fill, size in ((60, "Good loans", good, 6), (130, "Bad loans", bad, 3)):
        canvas.text(20, y + 15, name, anchor="lm")
        canvas.tiles(115, y, [fill] * size, [at % 3 + 1 for at in range(size)], step=42)
    canvas.arrow((400, 112), (480, 112))
    canvas.text(510, 22, "Every fold gets its part of each pile", anchor="lm")
    for fold in range(3):
        canvas.text(510, 63 + 50 * fold, f"Fold {fold + 1}", anchor="lm")
        canvas.tiles(575, 48 + 50 * fold, [good, good, bad], ["good", "good", "bad"], step=60)
    return canvas


def blocks():
    canvas = Canvas(225)
    fills = dict(
        zip("ABCDEF", [tint(BLUE), tint(GREEN), tint(PURPLE), tint(ORANGE), PALE, "#BBBBBB"], strict=True)
    )
    schemes = (
        (80, "Shuffled rows", ("ACBD", "BAEC", "FDAE"), VERMILION, "Patient A is in all three folds."),
        (180, "Blocked by patient", ("AAAF", "BBCC", "DDEE"), BLUE, "Each patient is in one fold."),
    )
    for fold in range(3):
        canvas.text(275 + 200 * fold, 24, f"Fold {fold + 1}")
    for y, name, dealt, colour, remark in schemes:
        canvas.text(20, y - 20, name, anchor="lm", colour=colour)
        for fold, patients in enumerate(dealt):
            canvas.box(190 + 200 * fold, y - 42, 172, 44, None, edge=colour)
            canvas.tiles(198 + 200 * fold, y - 35, [fills[each] for each in patients], patients, step=40)
        canvas.text(475, y + 20, remark, colour=colour)
    return canvas


def column_roles():
    canvas = Canvas(200)
    columns = (
        (40, 130, PURPLE, "Id", "group"),
        (176, 500, BLUE, "the nine grades", "features"),
        (682, 130, GREEN, "Class", "target"),
    )
    jobs = ("The splitter\nsees it", "The model predicts from them", "The model\npredicts it")
    for (x, width, colour, name, role), job in zip(columns, jobs, strict=True):
        canvas.text(x + width / 2, 20, role)
        canvas.box(x, 36, width, 50, tint(colour), name)
        canvas.arrow((x + width / 2, 90), (x + width / 2, 126))
        canvas.box(x, 130, width, 52, None, job, edge=colour)
    return canvas


def four_roles():
    canvas = Canvas(250)
    canvas.box(20, 16, 570, 44, PALE, "207 patients to work with")
    canvas.box(596, 16, 244, 164, tint(PURPLE), "Test set\n90 patients")
    canvas.box(20, 76, 454, 44, TRAINING, "Training rows of one fold")
    canvas.box(480, 76, 110, 104, VALIDATION, "Validation\nrows\nabout 41")
    canvas.box(20, 136, 342, 44, TRAINING, "Fitting rows, about 132")
    canvas.box(368, 136, 106, 44, tint(ORANGE), "Stopping rows\nabout 33")
    for x, job in (
        (191, "grow\nthe trees"),
        (421, "choose\nthe round"),
        (535, "score this\nfold's model"),
        (718, "stay locked away\nuntil the end"),
    ):
        canvas.text(x, 212, job)
    return canvas


def nesting():
    canvas = Canvas(270)
    canvas.text(20, 38, "One outer split", anchor="lm")
    canvas.box(150, 16, 480, 44, TRAINING, "outer training rows")
    canvas.box(636, 16, 204, 44, VALIDATION, "outer validation rows")
    canvas.arrow((390, 64), (390, 90))
    canvas.text(20, 145, "Inner folds try\nevery setting", anchor="lm")
    for fold in range(3):
        for part in range(3):
            fill, words = (tint(ORANGE), "compare settings") if part == fold else (TRAINING, "fit")
            canvas.box(150 + 162 * part, 94 + 35 * fold, 156, 30, fill, words)
    canvas.arrow((390, 197), (390, 218))
    canvas.box(150, 220, 480, 38, TRAINING, "Fit the best setting on all outer training rows")
    canvas.line((634, 239), (738, 239), width=2)
    canvas.arrow((738, 239), (738, 66))
    canvas.text(748, 150, "score it\nonce", anchor="lm")
    return canvas


def bootstrap():
    canvas, rows, drawn = Canvas(200), range(10), [0, 0, 2, 3, 3, 3, 5, 7, 8, 8]
    left = [row for row in rows if row not in drawn]
    lines = (
        ("The table's 10 rows", PALE, rows),
        ("10 draws with replacement: training rows", TRAINING, drawn),
        ("Never drawn, out of bag: validation rows", VALIDATION, left),
    )
    for at, (words, fill, labels) in enumerate(lines):
        canvas.text(20, 40 + 60 * at, words, anchor="lm")
        canvas.tiles(340, 25 + 60 * at, [fill] * len(labels), labels, step=50)
    for at, row in enumerate(drawn):
        canvas.line((363 + 50 * row, 56), (363 + 50 * at, 84))
    return canvas


PICTURES = (folds, strata, blocks, column_roles, four_roles, nesting, bootstrap)

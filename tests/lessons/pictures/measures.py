"""Pictures of measures, curves and intervals. Their numbers are made up."""

import numpy as np

from tests.lessons.pictures.canvas import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE,
    PURPLE,
    VERMILION,
    Canvas,
    tint,
)


def errors():
    canvas = Canvas(220)
    canvas.axes(60, 20, 540, 160, "Cars")
    canvas.text(34, 30, "mpg")
    pairs = ((70, 100), (120, 105), (45, 135), (140, 140), (110, 65))
    for at, (truth, prediction) in enumerate(pairs):
        x = 120 + 105 * at
        canvas.line((x, truth), (x, prediction), colour=ORANGE, width=4)
        canvas.dot(x, prediction, BLUE, 8, hollow=True)
        canvas.dot(x, truth, INK, 5)
    canvas.dot(660, 60, INK, 5)
    canvas.dot(660, 95, BLUE, 8, hollow=True)
    canvas.line((660, 118), (660, 144), colour=ORANGE, width=4)
    for at, words in enumerate(("truth", "prediction", "error")):
        canvas.text(680, 60 + 35 * at, words, anchor="lm")
    return canvas


def parts_of_a_measure():
    canvas = Canvas(190)
    steps = [
        (PALE, "the truth, and the\nprediction that it needs"),
        (tint(BLUE), "function"),
        (PALE, "one number"),
    ]
    canvas.chain(60, 20, steps, width=210, gap=55)
    canvas.line((200, 130), (660, 130), width=3)
    canvas.arrow((695, 76), (520, 120))
    canvas.dot(510, 130, BLUE)
    canvas.text(190, 130, "range:  lower bound", anchor="rm")
    canvas.text(670, 130, "upper bound", anchor="lm")
    canvas.arrow((400, 164), (200, 164), colour=GREEN)
    canvas.text(410, 164, "direction: for a loss, lower is better", anchor="lm")
    return canvas


def pooling():
    canvas, side = Canvas(290), 200
    heights = np.array([[0.15, 0.45, 0.6, 0.85, 0.95], [0.35, 0.6, 0.85, 0.9, 1], [0.55, 0.8, 0.95, 1, 1]])
    grid = (np.arange(5) + 0.5) / 5
    titles = ("1. Each fold's own curve", "2. Read the heights on one grid", "3. Average the heights")
    for panel, title in enumerate(titles):
        left = 50 + 285 * panel
        canvas.text(left + side / 2, 20, title)
        canvas.axes(left, 48, side, side, "FPR")
        canvas.text(left - 22, 58, "TPR")
        across = left + side * grid
        for x in across if panel else ():
            canvas.dashes((x, 48), (x, 48 + side), colour="#BBBBBB", width=1)
        for curve, colour in zip(48 + side * (1 - heights), (GREEN, PURPLE, ORANGE), strict=True):
            steps = [(x + end * side / 10, y) for x, y in zip(across, curve, strict=True) for end in (-1, 1)]
            canvas.line(
                (left, 48 + side),
                *steps,
                (left + side, 48),
                colour=tint(colour) if panel == 2 else colour,
                width=2,
            )
            for point in zip(across, curve, strict=True) if panel == 1 else ():
                canvas.dot(*point, colour, 4)
    mean = list(zip(across, 48 + side * (1 - heights.mean(axis=0)), strict=True))
    canvas.line(*mean, colour=BLUE, width=3)
    for point in mean:
        canvas.dot(*point, BLUE, 5)
    return canvas


def threshold():
    canvas, cut = Canvas(220), 480
    loans = (
        (44, "Bad loans", ORANGE, (0.2, 0.38, 0.45, 0.58, 0.66, 0.8, 0.92), ("misses", "hits")),
        (
            108,
            "Good loans",
            GREEN,
            (0.04, 0.09, 0.14, 0.22, 0.27, 0.33, 0.42, 0.55, 0.7),
            ("rightly accepted", "false alarms"),
        ),
    )
    for y, name, colour, scores, outcomes in loans:
        canvas.text(20, y + 29, name, anchor="lm")
        for x, words in zip((130, cut + 3), outcomes, strict=True):
            canvas.box(x, y, 347, 58, PALE)
            canvas.text(x + 174, y + 15, words)
        for score in scores:
            canvas.dot(130 + 700 * score, y + 40, colour, 7)
    canvas.line((cut, 32), (cut, 180), colour=INK, width=3)
    for x, words in ((304, "accept"), (cut, "threshold t"), (656, "refuse")):
        canvas.text(x, 20, words)
    canvas.arrow((130, 180), (830, 180))
    canvas.text(cut, 200, "The model's score, from 0 to 1")
    return canvas


def break_even():
    canvas = Canvas(250)
    canvas.axes(150, 20, 520, 190, "The probability p that the loan is bad, from 0 to 1")
    canvas.text(85, 40, "Expected\ncost")
    canvas.line((150, 210), (670, 30), colour=ORANGE, width=3)
    canvas.line((150, 120), (670, 210), colour=GREEN, width=3)
    canvas.text(680, 36, "if you accept:\np * miss cost", anchor="lm")
    canvas.text(680, 192, "if you refuse:\n(1 - p) * alarm cost", anchor="lm")
    crossing = 150 + 520 / 3
    canvas.dashes((crossing, 90), (crossing, 210))
    canvas.dot(crossing, 150, INK)
    canvas.text(crossing, 76, "break-even")
    return canvas


def coverage():
    canvas, truth = Canvas(230), 400
    centres = (385, 430, 360, 410, 500, 395, 440, 375)
    canvas.text(truth, 18, "true value")
    canvas.dashes((truth, 32), (truth, 218), colour=GREY, width=2)
    for study, centre in enumerate(centres):
        y, covers = 48 + 23 * study, abs(centre - truth) < 70
        canvas.text(180, y, f"Study {study + 1}", anchor="lm")
        (canvas.line if covers else canvas.dashes)(
            (centre - 70, y), (centre + 70, y), colour=BLUE if covers else VERMILION, width=3
        )
        canvas.dot(centre, y, BLUE if covers else VERMILION, 5)
        canvas.text(
            600, y, "covers" if covers else "misses", anchor="lm", colour=INK if covers else VERMILION
        )
    return canvas


PICTURES = (errors, parts_of_a_measure, pooling, threshold, break_even, coverage)

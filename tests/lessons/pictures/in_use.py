"""Pictures of a model in use: on later days, and in other places."""

import numpy as np
from scipy.special import expit, logit

from helpers.lessons.other_hospitals.prepared import matching_shift
from tests.lessons.pictures.canvas import (
    BLUE,
    GREEN,
    ORANGE,
    PALE,
    TRAINING,
    VALIDATION,
    VERMILION,
    Canvas,
    tint,
)


def forward():
    canvas, days = Canvas(275), range(1, 15)
    canvas.text(20, 35, "One shuffled split", anchor="lm", colour=VERMILION)
    canvas.tiles(180, 20, [VALIDATION if day in (3, 7, 12) else TRAINING for day in days], days, step=47)
    for split, start in enumerate((9, 11, 13)):
        y, used = 85 + 42 * split, range(1, start + 2)
        canvas.text(20, y + 15, f"Forward split {split + 1}", anchor="lm", colour=BLUE)
        canvas.tiles(180, y, [TRAINING if day < start else VALIDATION for day in used], used, step=47)
    canvas.arrow((180, 215), (834, 215))
    canvas.text(834, 238, "days, in order", anchor="rm")
    canvas.box(180, 230, 130, 30, TRAINING, "training rows")
    canvas.box(320, 230, 130, 30, VALIDATION, "validation rows")
    return canvas


def lead():
    canvas, days = Canvas(235), range(1, 13)
    canvas.text(20, 75, "The feature\nfor day 10", anchor="lm")
    fills = [tint(ORANGE) if 4 <= day <= 6 else VALIDATION if day == 10 else PALE for day in days]
    canvas.tiles(140, 60, fills, days, step=58)
    canvas.text(399, 108, "the mean of these 3 days")
    canvas.text(457, 22, "forecast made")
    canvas.text(689, 22, "predicted day")
    canvas.arrow((457, 45), (689, 45))
    canvas.text(573, 32, "lead: 4 days")
    canvas.text(20, 170, "The split that\nstarts on day 10", anchor="lm")
    fills = [TRAINING if day <= 6 else VALIDATION if day >= 10 else PALE for day in days]
    canvas.tiles(140, 155, fills, days, step=58)
    for x, words in ((312, "training rows"), (573, "gap: 3 days"), (747, "validation rows")):
        canvas.text(x, 203, words)
    return canvas


def hospital_left_out():
    canvas, names = Canvas(225), ("Cleveland", "Budapest", "Switzerland", "Long Beach")
    for split, left_out in enumerate(names):
        y = 36 + 46 * split
        canvas.text(195 + 186 * split, 18, left_out)
        canvas.text(20, y + 19, f"Split {split + 1}", anchor="lm")
        for at, name in enumerate(names):
            fill, words = (VALIDATION, "validation rows") if name == left_out else (TRAINING, "training rows")
            canvas.box(105 + 186 * at, y, 180, 38, fill, words)
    return canvas


def shifted_risks():
    canvas, is_ill = Canvas(240), np.array([0, 1, 0, 1, 1, 1, 1, 1])
    low = np.array([0.05, 0.12, 0.19, 0.26, 0.34, 0.43, 0.53, 0.7])
    high = expit(logit(low) + matching_shift(is_ill, low))
    for before, after in zip(low, high, strict=True):
        canvas.line((190 + 640 * before, 60), (190 + 640 * after, 140), colour="#BBBBBB")
    for y, name, risks, colour in ((60, "Too low", low, VERMILION), (140, "Corrected", high, BLUE)):
        canvas.text(20, y, f"{name}:\nmean risk {risks.mean():.0%}", anchor="lm", colour=colour)
        canvas.line((190, y), (830, y))
        for risk, ill in zip(risks, is_ill, strict=True):
            canvas.dot(190 + 640 * risk, y, ORANGE if ill else GREEN, 7, hollow=not ill)
    for risk in (0, 0.25, 0.5, 0.75, 1):
        canvas.text(190 + 640 * risk, 168, f"{risk:.0%}")
    canvas.text(510, 22, f"The risks of eight patients, of whom {is_ill.mean():.0%} are ill")
    canvas.dot(400, 210, ORANGE, 7)
    canvas.text(415, 210, "ill", anchor="lm")
    canvas.dot(500, 210, GREEN, 7, hollow=True)
    canvas.text(515, 210, "healthy", anchor="lm")
    return canvas


PICTURES = (forward, lead, hospital_left_out, shifted_risks)

"""A few shapes in the course's colours, drawn as a small PNG that every notebook viewer can show."""

import base64
import io

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from helpers.theme import COLOURS, GREY

BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, _ = COLOURS
INK, PALE = "#222222", "#EEEEEE"
WIDTH = 860
# Pillow does not smooth the edges of shapes, so a picture is drawn larger and then reduced.
ZOOM = 3


def tint(colour):
    """A light shade on which dark text is easy to read."""
    return "#" + "".join(f"{round(255 - 0.28 * (255 - part)):02x}" for part in ImageColor.getrgb(colour))


def as_png(image):
    """An image as a notebook stores it. With a palette it takes a third of the space."""
    content = io.BytesIO()
    image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(content, "PNG", optimize=True)
    return base64.b64encode(content.getvalue()).decode()


TRAINING, VALIDATION = tint(BLUE), BLUE


class Canvas:
    """Positions are in pixels from the top left. The ground is white, so a dark theme changes nothing."""

    def __init__(self, height):
        self.image = Image.new("RGB", (WIDTH * ZOOM, height * ZOOM), "white")
        self.draw = ImageDraw.Draw(self.image)

    def text(self, x, y, words, *, anchor="mm", colour=INK, size=15):
        font, align = (
            ImageFont.load_default(size * ZOOM),
            {"l": "left", "m": "center", "r": "right"}[anchor[0]],
        )
        self.draw.text((x * ZOOM, y * ZOOM), words, colour, font, anchor, spacing=4 * ZOOM, align=align)

    def box(self, x, y, width, height, fill, words="", *, edge=None):
        corners = [ZOOM * value for value in (x, y, x + width, y + height)]
        self.draw.rounded_rectangle(corners, 4 * ZOOM, fill, edge, 2 * ZOOM)
        is_dark = fill is not None and ImageColor.getcolor(fill, "L") < 135
        self.text(x + width / 2, y + height / 2, words, colour="white" if is_dark else INK)

    def tiles(self, x, y, fills, labels, step=34):
        """A row of squares, one for each row of a table."""
        for at, (fill, label) in enumerate(zip(fills, labels, strict=True)):
            self.box(x + at * step, y, step - 4, 30, fill, str(label))

    def dot(self, x, y, colour, radius=6, *, hollow=False):
        corners = [ZOOM * value for value in (x - radius, y - radius, x + radius, y + radius)]
        self.draw.ellipse(corners, "white" if hollow else colour, colour, 2 * ZOOM)

    def line(self, *points, colour=GREY, width=1.5):
        self.draw.line([(x * ZOOM, y * ZOOM) for x, y in points], colour, round(width * ZOOM), "curve")

    def dashes(self, start, end, *, colour=GREY, width=1.5):
        points = np.linspace(start, end, 2 * round(np.hypot(*np.subtract(end, start)) / 10))
        for first, second in zip(points[::2], points[1::2], strict=True):
            self.line(first, second, colour=colour, width=width)

    def arrow(self, start, end, *, colour=GREY):
        tip = np.array(end)
        back = (start - tip) / np.hypot(*(start - tip))
        side = np.array([-back[1], back[0]])
        self.line(start, tip + 8 * back, colour=colour, width=2)
        head = (tip, tip + 11 * back + 5 * side, tip + 11 * back - 5 * side)
        self.draw.polygon([tuple(ZOOM * corner) for corner in head], colour)

    def chain(self, x, y, steps, *, width, gap=34, height=52):
        """Boxes of ``(fill, words)`` from left to right, with arrows between them."""
        for at, (fill, words) in enumerate(steps):
            left = x + at * (width + gap)
            self.box(left, y, width, height, fill, words)
            if at:
                self.arrow((left - gap + 3, y + height / 2), (left - 3, y + height / 2))

    def axes(self, x, y, width, height, across):
        """Two axes that meet at the bottom left of the given rectangle."""
        self.line((x, y), (x, y + height), (x + width, y + height))
        self.text(x + width / 2, y + height + 18, across)

    def png(self):
        return as_png(self.image.reduce(ZOOM))

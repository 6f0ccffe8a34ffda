"""``make solutions``: draw the pictures, build the exercises, run the solutions and store their outputs.

Name lessons to run only those.
"""

import io
import re
import sys

import nbformat
import plotly.io as pio
from nbclient import NotebookClient
from PIL import Image

from helpers.instructor.building import KERNELSPEC, build_exercises
from tests.lessons.course import ROOT
from tests.lessons.pictures import PICTURES
from tests.lessons.pictures.canvas import as_png

PLOTLY = "application/vnd.plotly.v1+json"
WIDGET = "application/vnd.jupyter.widget-view+json"
WIDGET_NOTE = "(Run the notebook in JupyterLab to see this interactive part.)"


def store_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        for name in re.findall(r"\(attachment:(\w+)\.png\)", cell.source):
            cell.attachments = {f"{name}.png": {"image/png": PICTURES[name]().png()}}
    nbformat.write(notebook, path)
    # A running lesson reads its guesses and its given cells from the exercise.
    build_exercises(ROOT, write=True)
    NotebookClient(notebook, store_widget_state=False, record_timing=False, coalesce_streams=True).execute()
    notebook.metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if WIDGET in data:
                # Its state is not stored, so a reader would get an error in its place.
                output.data = {"text/plain": WIDGET_NOTE}
            elif PLOTLY in data:
                output.data = {PLOTLY: data[PLOTLY], "image/png": picture(data[PLOTLY])}
    nbformat.write(notebook, path)


def picture(figure):
    """A PNG for viewers that do not run Plotly's script."""
    size = {side: figure["layout"].get(side, default) for side, default in (("width", 760), ("height", 440))}
    png = pio.to_image(
        {"data": figure["data"], "layout": figure["layout"]}, format="png", validate=False, **size
    )
    return as_png(Image.open(io.BytesIO(png)))


if __name__ == "__main__":
    for solution in sorted((ROOT / "solutions").glob("*.ipynb")):
        if not sys.argv[1:] or solution.stem in sys.argv[1:]:
            store_outputs(solution)
            print(f"{solution.name}: {solution.stat().st_size // 1000} KB")

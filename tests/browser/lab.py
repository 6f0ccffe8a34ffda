"""Start a real JupyterLab, and work in it through the system's Chromium."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import psutil

FOLDWISE = [sys.executable, "-m", "helpers"]
ADDRESS = re.compile(r"http://localhost:\d+/\S*\?token=\w+")
PATIENCE_MS = 120_000


@contextmanager
def serve(command, *, dark=False, cwd=None, env=os.environ):
    """Run a command that starts JupyterLab, with settings of its own; yield the address that it prints."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = {
            "apputils-extension/themes": {"theme": "JupyterLab Dark" if dark else "JupyterLab Light"},
            # Otherwise only the cells in view are on the page.
            "notebook-extension/tracker": {"windowingMode": "none"},
        }
        for plugin, values in settings.items():
            path = Path(scratch, "settings", "@jupyterlab", f"{plugin}.jupyterlab-settings")
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(values))
        environment = env | {
            "BROWSER": "true",
            "JUPYTERLAB_SETTINGS_DIR": f"{scratch}/settings",
            "JUPYTERLAB_WORKSPACES_DIR": f"{scratch}/workspaces",
            "JUPYTER_RUNTIME_DIR": f"{scratch}/runtime",
        }
        log = Path(scratch, "log")
        with log.open("w") as output:
            server = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, cwd=cwd
            )
        try:
            deadline = time.monotonic() + 900
            while not (found := ADDRESS.search(log.read_text())):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield found[0]
        finally:
            stop(server)


def stop(server):
    """End the command and all that it started, since make or a shell would leave JupyterLab running."""
    if server.poll() is None:
        family = [psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "Install Chromium, or set CHROMIUM to the path of Chromium or Chrome."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield browser
        browser.close()


@dataclass
class Lab:
    """One open notebook."""

    page: object
    outside_requests: list = field(default_factory=list)

    @classmethod
    def open(cls, browser, address, height=1000, width=1300):
        lab = cls(browser.new_page(viewport={"width": width, "height": height}))
        lab.page.set_default_timeout(PATIENCE_MS)
        lab.page.route(lambda url: urlsplit(url).hostname != "localhost", lab._block)
        lab.page.goto(address)
        lab.page.locator(".jp-Notebook .jp-Cell").first.wait_for()
        lab.page.locator("#jp-main-statusbar").get_by_text(re.compile(r"Python.*\| Idle")).wait_for()
        return lab

    def _block(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()

    def cell(self, text):
        """The last code cell whose source holds ``text``."""
        source = self.page.locator(".jp-InputArea-editor", has_text=text)
        return self.page.locator(".jp-CodeCell").filter(has=source).last

    def run_all(self):
        self.page.get_by_role("menuitem", name="Run", exact=True).click()
        self.page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        self.page.locator(".jp-CodeCell .jp-InputPrompt", has_text=re.compile(r"\d")).first.wait_for()
        self.page.wait_for_function(
            "![...document.querySelectorAll('.jp-InputPrompt')].some(p => p.textContent.includes('*'))"
        )

    def run(self, cell, source=None):
        """Run one cell, after typing ``source`` over its content."""
        cell = cell.element_handle()
        cell.scroll_into_view_if_needed()
        prompt = cell.query_selector(".jp-InputPrompt")
        before = prompt.text_content()
        cell.wait_for_selector(".cm-content").click()
        if source is not None:
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(source)
        self.page.keyboard.press("ControlOrMeta+Enter")
        self.page.wait_for_function(
            "([prompt, before]) => prompt.textContent != before && /\\d/.test(prompt.textContent)",
            arg=[prompt, before],
        )

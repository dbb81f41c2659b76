"""Takes the README's picture of the demo's report. It needs Chromium or Chrome on the PATH.

python docs/make_report_picture.py [FOLDER]    # the demo runs there, or resumes
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from augwise import commands

WIDTH, HEIGHT = 1500, 560
# The top of the page in two columns, so that the verdict and its plot both fit on the README's first screen.
COLUMNS = f"<style>html {{ height: {HEIGHT}px; columns: 2; column-fill: auto; column-gap: 0 }}</style>"


def main(folder: Path) -> None:
    browser = shutil.which("chromium") or shutil.which("google-chrome") or sys.exit("Install Chromium first.")
    commands.demo(folder)
    options = ["--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run", "--disable-sync"]
    options += ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--no-sandbox")  # It won't start as root otherwise.
    with tempfile.TemporaryDirectory() as scratch:
        page, shot = Path(scratch, "report.html"), Path(scratch, "shot.png")
        page.write_bytes((folder / "report.html").read_bytes() + COLUMNS.encode())
        options += [f"--user-data-dir={scratch}", f"--screenshot={shot}", f"--window-size={WIDTH},{2 * HEIGHT}"]
        subprocess.run([browser, *options, page.as_uri()], check=True)
        top = Image.open(shot).convert("RGB").crop((0, 0, WIDTH, HEIGHT))
    top.quantize(128).save(Path(__file__).with_name("report.png"), optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "augwise-demo"))

"""Draw figures/explore.png: `coterie explore` on the invented table. It needs Chromium."""

import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from playwright.sync_api import sync_playwright

from coterie.pipeline import FitOptions
from coterie.tables.demo import demo_table
from coterie.web import Exploration, listen

PICTURE = Path(__file__).resolve().parent / "figures" / "explore.png"


def main():
    with TemporaryDirectory() as folder, chdir(folder), sync_playwright() as playwright:
        demo_table().write_csv(table := Path("customers.csv"))
        server, address = listen(Exploration(table, FitOptions.of({"describe": ["channel"]})))
        Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 1420})
        page.goto(address)
        page.fill("#query", "C0042")
        page.click("#found button")
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=PICTURE)
        server.shutdown()


if __name__ == "__main__":
    main()

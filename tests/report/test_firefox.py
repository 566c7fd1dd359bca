import os

import pytest
from playwright.sync_api import sync_playwright
from support.tables import customers

import coterie

FIREFOX = os.environ.get("COTERIE_FIREFOX")
EMULATED = "color_scheme", "reduced_motion", "forced_colors", "contrast"  # which Firefox refuses


@pytest.mark.skipif(not FIREFOX, reason="COTERIE_FIREFOX does not name a Firefox program")
def test_a_row_is_found_in_firefox(tmp_path):
    group = coterie.fit_table(customers(), report=tmp_path / "r.html").labels[77]
    with sync_playwright() as playwright:
        # This channel drives a stock Firefox, by WebDriver BiDi.
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
        page = browser.new_page(**dict.fromkeys(EMULATED, "null"))
        page.goto((tmp_path / "r.html").as_uri())
        page.click("#query")
        page.keyboard.type("c077")
        page.keyboard.press("Enter")
        assert page.inner_text("#count") == "1 row matches."
        assert page.inner_text("#pointed").startswith(f"C077: group {group} (")
        assert page.get_attribute("#ring", "r") == "9"
        browser.close()

import os
import socket

import pytest
from support.tables import customers

import coterie

FIREFOX = os.environ.get("COTERIE_FIREFOX")


@pytest.mark.skipif(not FIREFOX, reason="COTERIE_FIREFOX does not name a Firefox program")
def test_a_row_is_found_in_firefox(tmp_path):
    """Playwright drives only its own build of Firefox, so this uses Mozilla's driver."""
    from marionette_driver.keys import Keys
    from marionette_driver.marionette import Marionette

    group = coterie.fit_table(customers(), report=tmp_path / "r.html").labels[77]
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    browser = Marionette(bin=FIREFOX, port=port, headless=True, gecko_log=str(tmp_path / "log"))
    try:
        browser.start_session()
        browser.navigate((tmp_path / "r.html").as_uri())
        browser.find_element("id", "query").send_keys("c077", Keys.ENTER)
        assert browser.find_element("id", "count").text == "1 row matches."
        assert browser.find_element("id", "pointed").text.startswith(f"C077: group {group} (")
        assert browser.find_element("id", "ring").get_attribute("r") == "9"
    finally:
        browser.cleanup()

import pytest
from browser import chromium
from reader import Reader


@pytest.fixture(scope="session")
def driver():
    with chromium() as started:
        yield started


@pytest.fixture
def page(driver):
    """No test may leave anything on the console, or make the page fetch anything."""
    yield Reader(driver)
    driver.execute_script("if (location.protocol === 'file:') localStorage.clear()")
    driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert driver.get_log("browser") == []
    assert driver.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs all the tests that use the browser, so that it starts once."""
    for item in items:
        if "driver" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("browser"))

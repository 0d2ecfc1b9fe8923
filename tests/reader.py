"""Uses the HTML report as a person would."""

from browser import load
from harness import ktrace, wait_until
from selenium.webdriver.common.by import By


class Reader:
    def __init__(self, driver):
        self.driver = driver

    def open(self, *arguments):
        done = ktrace("report", *arguments, "--format", "html", "-o", "page.html")
        assert done.returncode == 0, done.stderr
        load(self.driver, "page.html")

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def rows(self):
        """The cells on show, by their column's key."""
        return self.driver.execute_script("""
            const keys = [...document.querySelectorAll("#table th")].map((th) => th.firstChild.dataset?.key);
            return [...document.querySelectorAll("#table tbody tr")].map((tr) =>
              Object.fromEntries([...tr.cells].map((td, at) => [keys[at], td.title || td.textContent])));""")

    def column(self, key="name"):
        return [row[key] for row in self.rows()]

    def move(self, action):
        """Does what leads to another table, and waits for that."""
        old = self.find("#trail a")
        action()
        wait_until(lambda: self.find("#trail a") != old)

    def follow(self, text, within="#table"):
        self.move(self.find(within).find_element(By.LINK_TEXT, text).click)

    def picture(self, selector):
        return self.driver.execute_script("return arguments[0].toDataURL()", self.find(selector))

"""An annotator who uses only the keyboard, and goes from page to page."""

from playwright.sync_api import Error

_READY = """(answered) => {
  if (location.pathname === "/firsthand/") {
    return !location.hash && document.readyState === "complete" && "page";
  }
  if (window.firsthandForm?.hasDialog()) return "instructions";
  const form = window.firsthandForm?.current();
  return form?.player.isReady && form.task !== answered && { id: form.task, data: form.data };
}"""


class Typist:
    def __init__(self, page):
        self.page, self._answered, self._task = page, None, None

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key, delay=30)

    def type(self, text):
        self.page.keyboard.type(text)

    def heading(self):
        """Of the person's own page, once it is shown."""
        assert self.next_task() is None
        return self.page.locator("h1").inner_text()

    def leave_by(self, key):
        """Press a key that leads to another page."""
        with self.page.expect_navigation(timeout=60_000):
            self.page.keyboard.press(key)
        self._answered = None

    def next_task(self):
        """The data of the task that follows, or None if the person's own page does."""
        for _ in range(20):
            try:
                found = self.page.wait_for_function(
                    _READY, arg=self._answered, polling=100, timeout=60_000
                ).json_value()
            except Error as error:  # the page was loaded anew
                if "context" not in error.message:
                    raise
                continue
            if found == "page":
                return None
            if found != "instructions":
                self._task, self._answered = found["id"], None
                return found["data"]
            self.press("Escape")
            self.page.wait_for_timeout(500)
        raise AssertionError("no task came")

    def finish(self, *keys):
        """Press keys, the last of which sends the answer, and wait until the server has it."""
        self.press(*keys[:-1])
        with self.page.expect_response(_is_answer) as sent:
            self.page.keyboard.press(keys[-1])
        assert sent.value.ok
        self._answered = self._task


def _is_answer(response):
    sends = response.request.method in ("POST", "PATCH")
    return sends and "/annotations" in response.url and "/drafts" not in response.url

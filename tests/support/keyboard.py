"""An annotator who uses only the keyboard."""

from playwright.sync_api import Error

_READY = """(old) => {
  const editor = window.Htx;
  if (document.body?.innerText.includes("Labeling Instructions")) return "instructions";
  if (!editor?.task || editor.isLoading || editor.isSubmitting || editor.noTask) return false;
  const shown = document.querySelector("video")?.readyState >= 2;
  return shown && editor.task.id !== old && { id: editor.task.id, data: editor.task.dataObj };
}"""


class Typist:
    def __init__(self, page):
        self.page, self._answered, self._task = page, None, None

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.page.wait_for_timeout(150)

    def type(self, text):
        self.page.keyboard.type(text, delay=20)

    def next_task(self):
        """Wait for a task other than the one just answered, and give its data. The page may load
        anew meanwhile, and show instructions."""
        for _ in range(20):
            try:
                found = self.page.wait_for_function(
                    _READY, arg=self._answered, polling=100, timeout=90_000
                ).json_value()
            except Error as error:
                if "context" not in error.message:
                    raise
                continue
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

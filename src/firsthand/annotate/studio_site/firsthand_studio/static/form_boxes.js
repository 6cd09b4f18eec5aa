// Typed text is part of the answer at once, and stays in its box. Label Studio by itself takes it
// only at Enter, and saves drafts only every five seconds.
(() => {
  const page = window.firsthandForm;
  const TYPING_PAUSE = 200;
  const DRAFT_PAUSE = 1000;
  let typing, drafting;

  const inputOf = ({ tag }) => tag.elementRef.current?.querySelector("input, textarea");
  const unsentName = (form) => `unsent:${form.data.key}:${form.annotation.pk ?? ""}`;
  const gist = (result) => JSON.stringify(result.map((part) => [part.from_name, part.value]));

  class Boxes {
    constructor(form) {
      this.form = form;
      this.inAnswer = new Map();
      this.edited = new Set();
      // With a limit, a box would give way to a copy of its text, which no key can edit.
      for (const { tag } of form.boxes) page.setAttribute(tag, "maxsubmissions", null);
    }

    shown() {
      return this.form.boxes.filter((box) => this.form.isShown(box));
    }

    at(element) {
      return this.form.boxes.find((box) => inputOf(box) === element);
    }

    // At once, and not when the page is next drawn: the very next key must land in the box.
    focus(box) {
      const input = inputOf(box);
      for (let outer = input; outer; outer = outer.parentElement) {
        if (outer.style.display === "none") outer.style.display = "";
      }
      input?.focus({ preventScroll: true });
      input?.setSelectionRange(input.value.length, input.value.length);
      input?.scrollIntoView({ block: "center" });
    }

    store(boxes = [...this.edited]) {
      for (const box of boxes) {
        const text = box.tag._value.trim() ? box.tag._value : "";
        this.edited.delete(box);
        if (text === (this.inAnswer.get(box) ?? "")) continue;
        this.inAnswer.set(box, text);
        box.tag.updateFromResult(text ? [text] : []);
        box.tag.onChange();
      }
    }

    // After a draft is loaded, or a change is undone.
    showAnswer() {
      const texts = new Map(this.form.annotation.results.map((r) => [r.from_name, r.mainValue]));
      for (const box of this.form.boxes) {
        const text = [...(texts.get(box.tag) ?? [])].join("\n");
        if (text === (this.inAnswer.get(box) ?? "")) continue;
        this.inAnswer.set(box, text);
        box.tag.setValue(text);
      }
    }

    // On submitting, Label Studio would add what a box holds to the answer a second time.
    whileEmpty(act) {
      const texts = this.form.boxes.map(({ tag }) => tag._value);
      for (const { tag } of this.form.boxes) tag.setValue("");
      try {
        return act();
      } finally {
        this.form.boxes.forEach(({ tag }, number) => tag.setValue(texts[number]));
      }
    }
  }

  // What has not reached the server is kept in the browser, since a page can close at any moment.
  function restoreUnsent(form) {
    const unsent = page.inBrowser.get(form.unsentName);
    if (!unsent || gist(unsent) === gist(form.result())) return;
    form.annotation.deleteAllRegions({ deleteReadOnly: true });
    form.annotation.deserializeResults(unsent);
    form.annotation.updateObjects();
  }

  page.on("open", (form) => {
    form.unsentName = unsentName(form);
    form.text = new Boxes(form);
    const atFirst = gist(form.result());
    form.isChanged = () => gist(form.result()) !== atFirst;
    restoreUnsent(form);
    form.text.showAnswer();
  });

  page.on("change", (form) => {
    if (page.current() !== form || form.isSent) return;
    form.text.showAnswer();
    page.inBrowser.set(form.unsentName, form.result());
    if (!form.annotation.pk) page.inBrowser.set(`begun:${form.project}`, form.task);
  });

  page.intercept(
    /^(POST|PATCH) .*\/api\/(tasks\/.*\/drafts|drafts\/)/i,
    async (address, options) => {
      const name = page.current()?.unsentName;
      const reply = await page.plainFetch(address, options);
      const unsent = page.inBrowser.get(name);
      if (reply.ok && unsent && gist(unsent) === gist(JSON.parse(options.body).result)) {
        page.inBrowser.set(name, null);
      }
      return reply;
    },
  );

  addEventListener("input", ({ target }) => {
    const form = page.current();
    const box = form?.text.at(target);
    if (!box) return;
    form.text.edited.add(box);
    const later = (act, pause) => setTimeout(() => page.current() === form && act(), pause);
    clearTimeout(typing);
    clearTimeout(drafting);
    typing = later(() => form.text.store(), TYPING_PAUSE);
    drafting = later(
      () => form.annotation.isDraftSaving || form.annotation.saveDraftImmediately(),
      DRAFT_PAUSE,
    );
  });
  for (const event of ["focusout", "pagehide", "beforeunload"]) {
    addEventListener(event, () => page.current()?.text.store());
  }
})();

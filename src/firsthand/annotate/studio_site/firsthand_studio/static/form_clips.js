// Playing the clip, and loading the next task's clip while this one is being answered.
(() => {
  const page = window.firsthandForm;
  const playButton = () =>
    document.querySelector('.lsf-video-segmentation [data-testid^="playback-button:"]');
  let lastRequest, wanted, ahead, early, inUse;

  class Player {
    constructor(form) {
      this.form = form;
      this.row = 0;
      this.isUntouched = true;
    }

    // Label Studio's player, once it has loaded.
    get canvas() {
      return playButton() && this.form.video?.ref.current;
    }

    get rowVideo() {
      return document.querySelectorAll(".fh-turn")[this.row]?.querySelector("video");
    }

    get isReady() {
      if (!this.form.video) return this.rowVideo?.readyState > 0;
      return Boolean(this.canvas) && this.form.ofType("audio").every(({ tag }) => tag._ws?.loaded);
    }

    get isPlaying() {
      if (!this.form.video) return this.rowVideo?.paused === false;
      return playButton()?.dataset.testid.endsWith("pause");
    }

    // Counted from 1, as Label Studio does.
    get frame() {
      const frame = Math.ceil(this.canvas.currentTime * this.form.video.framerate);
      return Math.min(Math.max(frame, 1), this.form.video.length);
    }

    toggle() {
      this.isUntouched = false;
      // The button also starts the waveform, which is what plays the sound.
      if (this.form.video) playButton()?.click();
      else if (this.isPlaying) this.rowVideo.pause();
      else this.rowVideo?.play().catch(() => {});
    }

    // Pause, and move by this many frames.
    step(frames) {
      this.isUntouched = false;
      if (this.isPlaying) this.toggle();
      if (this.canvas) {
        this.canvas.pause();
        this.canvas.goToFrame(this.frame + frames);
      } else if (this.rowVideo) this.rowVideo.currentTime += frames / this.form.data.fps;
    }

    playRow(row) {
      for (const video of document.querySelectorAll(".fh-turn video")) video.pause();
      this.row = row + 1;
      if (this.rowVideo) this.rowVideo.preload = "auto";
      this.row = row;
      this.toggle();
    }
  }

  async function loadAhead(form) {
    const stop = new AbortController();
    try {
      const task = await (await page.plainFetch(`/firsthand/upcoming/${form.task}/`)).json();
      if (!task.id || page.current() !== form) return;
      const next = (ahead = { ...task, stop });
      wanted = task.id;
      const clip = await page.plainFetch(task.video, { signal: stop.signal, priority: "low" });
      if (clip.ok) next.blob = await clip.blob();
    } catch {
      // The next task then loads its clip in the ordinary way.
    }
  }

  // The next clip waits for this one, so as not to slow it.
  async function start(form) {
    const player = (form.player = new Player(form));
    const hasPlayer = form.video || form.rows.length;
    const waitFor = async (condition) => {
      while (form.annotation === window.Htx.annotationStore.selected) {
        if (page.current() && condition()) return true;
        await new Promise((resolve) => setTimeout(resolve, 15));
      }
    };
    if (!(await waitFor(() => !hasPlayer || player.isReady))) return;
    if (window.dataManager.lsf.labelStream && !form.annotation.pk) loadAhead(form);
    if (!(await waitFor(() => !page.hasDialog()))) return;
    // Browsers play no sound until a key has been pressed on the page.
    const mayPlay = navigator.userActivation?.hasBeenActive;
    if (mayPlay && player.isUntouched && !player.isPlaying) player.toggle();
  }

  page.on("open", (form) => {
    // A task with an answer is only being looked at again. The one that was left is still next.
    if (!form.annotation.pk) {
      ahead?.stop.abort();
      ahead = early = wanted = undefined;
    }
    start(form);
  });

  page.on("redraw", () => {
    const video = inUse && document.querySelector(".fh-player video");
    if (video && video.getAttribute("src") === inUse.video) video.src = inUse.address;
  });

  // The waveform adds a query to its clip's address, and a blob's address cannot have one.
  const { open } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (method, address, ...rest) {
    return open.call(this, method, String(address).replace(/^(blob:[^?]*)\?.*/, "$1"), ...rest);
  };

  function askFor(id, [address, options]) {
    const body = { ...JSON.parse(options.body), selectedItems: { all: false, included: [id] } };
    return page.plainFetch(address, { ...options, body: JSON.stringify(body) }).catch(() => null);
  }

  async function withLoadedClip(reply, { video, blob }) {
    if (inUse) URL.revokeObjectURL(inUse.address);
    inUse = { video, address: URL.createObjectURL(blob) };
    const task = JSON.parse(await reply.text(), (_, v) => (v === video ? inUse.address : v));
    return Response.json(task);
  }

  page.intercept(/^POST .*\/api\/dm\/actions\/?\?.*id=next_task/i, async (address, options) => {
    const { selectedItems, filters, ordering } = JSON.parse(options.body);
    const hasOwnOrder =
      selectedItems?.included?.length || filters?.items?.length || ordering?.length;
    const id = wanted ?? page.inBrowser.get(`begun:${window.dataManager.projectId}`);
    const [asked, loaded] = [early, ahead];
    early = wanted = undefined;
    lastRequest = hasOwnOrder ? undefined : [address, options];
    const reply =
      id && lastRequest && (await (asked?.id === id ? asked.reply : askFor(id, lastRequest)));
    // Given no reply at all, Label Studio would show its spinner for ever.
    const noReply = () => Response.json({ detail: "No reply." }, { status: 503 });
    if (!reply?.ok) return page.plainFetch(address, options).catch(noReply);
    return loaded?.id === id && loaded.blob ? withLoadedClip(reply, loaded) : reply;
  });

  page.next = {
    // Ask for the next task now, while the answer is being checked, to save a round trip.
    askEarly() {
      early = wanted && lastRequest && { id: wanted, reply: askFor(wanted, lastRequest) };
      return early?.reply;
    },
    isLoaded: () => Boolean(ahead?.blob),
    forget: () => (early = undefined),
    comeBackTo: (task) => (wanted = task),
  };
})();

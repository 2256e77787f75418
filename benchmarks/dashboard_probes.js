// Runs in the page, before its own script, so that no round trip to Playwright is timed.

const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

async function paintedWhen(condition) {
  await new Promise((done) => {
    const observer = new MutationObserver(check);
    function check() {
      if (!condition()) return;
      observer.disconnect();
      done();
    }
    observer.observe(document, { subtree: true, childList: true, characterData: true });
    check();
  });
  await painted();
}

const shown = () => document.querySelector("main").textContent;

window.probes = {
  frameGaps: [],

  async sinceNavigation(selector) {
    await paintedWhen(() => document.querySelector(selector));
    return performance.now();
  },

  async filter(label, value) {
    const control = document.querySelector(`search [aria-label="${label}"]`);
    const [before, began] = [shown(), performance.now()];
    control.value = value;
    for (const type of ["input", "change"]) control.dispatchEvent(new Event(type));
    await paintedWhen(() => shown() !== before);
    return performance.now() - began;
  },

  expectText(text) {
    this.textSeenAt = paintedWhen(() => shown().includes(text)).then(Date.now);
  },

  recordFrames() {
    let last = performance.now();
    const onFrame = () => {
      const now = performance.now();
      this.frameGaps.push(now - last);
      last = now;
      requestAnimationFrame(onFrame);
    };
    requestAnimationFrame(onFrame);
  },
};

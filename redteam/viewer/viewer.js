
const POLL_MILLISECONDS = 2000;
const FOCUSABLE = "a, button, summary";

function isBusy() {
  const fields = [...document.querySelectorAll("main input:not([type=hidden])")];
  return (
    document.hidden ||
    document.activeElement.matches("input, select") ||
    !getSelection().isCollapsed ||
    fields.some((field) => field.value !== field.defaultValue && field.checkVisibility())
  );
}

// What is unfolded, chosen and focused stays so.
function takeOver(fresh) {
  const main = document.querySelector("main");
  const keyOf = (details) => details.id || details.querySelector("summary").textContent;
  const wasOpen = new Map([...main.querySelectorAll("details")].map((d) => [keyOf(d), d.open]));
  const chosen = new Map([...main.querySelectorAll("select")].map((s) => [s.name, s.value]));
  const home = main.contains(document.activeElement) && document.activeElement.closest("[id]");
  const place = home && [...home.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);

  main.replaceChildren(...fresh.querySelector("main").children);
  main.querySelectorAll(".command").forEach(addCopyButton);
  main.querySelectorAll("details").forEach((d) => (d.open = wasOpen.get(keyOf(d)) ?? d.open));
  main.querySelectorAll("select").forEach((s) => (s.value = chosen.get(s.name) ?? s.value));
  const again = home && document.getElementById(home.id)?.querySelectorAll(FOCUSABLE)[place];
  if (again) again.focus({ preventScroll: true });
}

async function follow(bar) {
  const pulse = document.getElementById("pulse");
  let said = pulse.textContent;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    if (isBusy()) continue;
    const headers = { "If-None-Match": bar.dataset.version };
    const response = await fetch(location.href, { headers }).catch(() => null);
    if (response?.status === 200) {
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      if (isBusy()) continue;
      bar.dataset.version = fresh.getElementById("top-bar").dataset.version;
      said = fresh.getElementById("pulse").textContent;
      takeOver(fresh);
    }
    const isFine = response?.status === 200 || response?.status === 304;
    pulse.textContent = isFine ? said : "This page is out of date: the viewer has stopped, or cannot read the run.";
  }
}

const topBar = document.getElementById("top-bar");
if ("version" in topBar.dataset) follow(topBar);
// After a mark, the keyboard goes on from where its form was.
window.addEventListener("load", () => {
  const summary = document.getElementById(location.hash.slice(1))?.querySelector(":scope > summary");
  setTimeout(() => summary?.focus({ preventScroll: true }));
});

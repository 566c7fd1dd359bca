// Sends forms without leaving the page, so that focus and scrolling stay. The reply is the whole
// page again. Of it, elements marked data-live give their content, and data-state their attributes.
const SECOND_TAP_MS = 450;
const PROGRESS_MS = 300;
let busy = false;
let watching = false;
let last = { value: null, at: -Infinity };

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  if (page.body.dataset.view !== document.body.dataset.view) return location.reload();
  const opened = [...document.querySelectorAll("details[open][id]")].map((one) => one.id);
  for (const part of document.querySelectorAll("[data-live], [data-state]")) {
    const next = page.getElementById(part.id);
    for (const { name } of [...part.attributes]) if (!next.hasAttribute(name)) part.removeAttribute(name);
    for (const { name, value } of next.attributes) part.setAttribute(name, value);
    if ("live" in part.dataset) part.replaceChildren(...next.childNodes);
  }
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  document.dispatchEvent(new Event("redrawn"));
}

// Says what coterie is at, for as long as it is at something slow.
async function watch() {
  if (watching) return;
  watching = true;
  const bar = document.getElementById("progress");
  const began = performance.now();
  do {
    await new Promise((resolve) => setTimeout(resolve, PROGRESS_MS));
    const step = await fetch(bar.dataset.source).then((reply) => (reply.ok ? reply.text() : ""), () => "");
    bar.lastChild.textContent = `${step || "Working"}… ${Math.round((performance.now() - began) / 1000)} s`;
    bar.hidden = !step && !busy;
  } while (!bar.hidden);
  watching = false;
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const focused = document.activeElement;
  busy = true;
  document.body.classList.add("busy");
  watch();
  try {
    const response = await fetch(form.action, { method: "POST", body });
    if (!response.ok) throw new Error(response.statusText);
    show(await response.text());
    if (focused.disabled || !focused.isConnected) {
      const next = document.getElementById(focused.id);
      const near = form.isConnected ? form.querySelector("button:enabled") : null;
      (next?.checkVisibility() && !next.disabled ? next : near)?.focus({ preventScroll: true });
    }
  } catch {
    const notice = document.getElementById("notice");
    notice.className = "failed";
    notice.textContent = "coterie did not answer, so that reply may not be saved. Is it still running in the terminal?";
  } finally {
    busy = false;
    document.body.classList.remove("busy");
    document.getElementById("progress").hidden = true;
  }
}

// A second tap or key press would answer the next question, unseen.
document.addEventListener("submit", (event) => {
  event.preventDefault();
  const value = event.submitter.value || event.submitter.id + new URLSearchParams(new FormData(event.target));
  if (busy || (value === last.value && performance.now() - last.at < SECOND_TAP_MS)) return;
  last = { value, at: performance.now() };
  send(event.target, event.submitter);
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("a[data-slow]")) watch();
});

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, textarea, select")) return;
  const key = CSS.escape(event.key.toLowerCase());
  document.querySelector(`button[aria-keyshortcuts="${key}"]`)?.click();
});

if (location.search.includes("notice=")) {
  const address = new URL(location);
  address.searchParams.delete("notice");
  history.replaceState(null, "", address);
}

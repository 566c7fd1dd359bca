// Sends forms without leaving the page, so that focus and scrolling stay. The reply is the whole
// page again. Of it, elements marked data-live give their content, and data-state their attributes.
const SECOND_TAP_MS = 450;
let busy = false;
let last = { value: null, at: -Infinity };

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const opened = [...document.querySelectorAll("details[open][id]")].map((one) => one.id);
  for (const part of document.querySelectorAll("[data-live], [data-state]")) {
    const next = page.getElementById(part.id);
    for (const { name } of [...part.attributes]) if (!next.hasAttribute(name)) part.removeAttribute(name);
    for (const { name, value } of next.attributes) part.setAttribute(name, value);
    if ("live" in part.dataset) part.replaceChildren(...next.childNodes);
  }
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const hadFocus = document.activeElement === button;
  busy = true;
  document.body.classList.add("busy");
  try {
    const response = await fetch(form.action, { method: "POST", body });
    if (!response.ok) throw new Error(response.statusText);
    show(await response.text());
    if (hadFocus && (button.disabled || !button.isConnected)) form.querySelector("button:enabled")?.focus();
  } catch {
    const notice = document.getElementById("notice");
    notice.className = "failed";
    notice.textContent = "coterie did not answer, so that reply may not be saved. Is it still running in the terminal?";
  } finally {
    busy = false;
    document.body.classList.remove("busy");
  }
}

// A second tap or key press would answer the next question, unseen.
document.addEventListener("submit", (event) => {
  event.preventDefault();
  const { value } = event.submitter;
  if (busy || (value === last.value && performance.now() - last.at < SECOND_TAP_MS)) return;
  last = { value, at: performance.now() };
  send(event.target, event.submitter);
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

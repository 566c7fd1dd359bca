// A held key or a double click would go on to answer the next question, unseen.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = CSS.escape(event.key.toLowerCase());
  document.querySelector(`button[aria-keyshortcuts="${key}"]`)?.click();
});

document.querySelector("form").addEventListener("click", (event) => {
  if (event.detail > 1) event.preventDefault();
});

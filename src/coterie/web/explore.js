// The row to move is the one that was clicked or tapped, and not one that the pointer has passed.
document.addEventListener("picked", ({ detail }) => {
  const mover = document.getElementById("mover");
  if (!mover) return;
  const { row, group } = mover.querySelector("form").elements;
  row.value = detail.row;
  for (const option of group.options) option.disabled = option.value === String(detail.group);
  group.value = detail.runnerUp;
  if (group.selectedIndex < 0) group.value = group.querySelector("option:enabled").value;
  document.getElementById("moving").textContent = detail.name;
  document.getElementById("pick").hidden = !(mover.hidden = detail.group < 0);
  mover.scrollIntoView({ block: "nearest" });
});

document.addEventListener("click", async ({ target }) => {
  if (target.closest("#toast")) document.getElementById("notice").replaceChildren();
  if (target.id !== "copy") return;
  const command = document.getElementById("command");
  getSelection().selectAllChildren(command);
  await navigator.clipboard.writeText(command.textContent);
  target.textContent = "Copied";
});

// Names the mark nearest to the pointer, because a finger cannot hit one exactly.
function nameNearest(event) {
  const map = event.target.closest?.("#map");
  if (!map) return;
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  const distance = (mark) => Math.hypot(mark.x.baseVal.value - at.x, mark.y.baseVal.value - at.y);
  const nearest = [...map.querySelectorAll("use")].reduce((a, b) => (distance(b) < distance(a) ? b : a));
  if (distance(nearest) < 25) {
    const group = nearest.parentNode.dataset.group;
    document.getElementById("pointed").textContent = nearest.textContent + (group ? `, in group ${group}` : "");
    const detail = { name: nearest.textContent, isClick: event.type === "click" };
    map.dispatchEvent(new CustomEvent("pointed", { bubbles: true, detail }));
  }
}

document.addEventListener("pointermove", nameNearest);
document.addEventListener("pointerdown", nameNearest);
document.addEventListener("click", nameNearest);

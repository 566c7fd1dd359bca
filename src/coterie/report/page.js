// Names the mark nearest to the pointer, because a finger cannot hit one exactly.
const map = document.getElementById("map");
const marks = [...map.querySelectorAll("use")];

function nameNearest(event) {
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  const distance = (mark) => Math.hypot(mark.x.baseVal.value - at.x, mark.y.baseVal.value - at.y);
  const nearest = marks.reduce((best, mark) => (distance(mark) < distance(best) ? mark : best));
  if (distance(nearest) < 25) {
    const group = nearest.parentNode.dataset.group;
    document.getElementById("pointed").textContent =
      nearest.textContent + (group ? `, in group ${group}` : "");
  }
}

map.addEventListener("pointermove", nameNearest);
map.addEventListener("pointerdown", nameNearest);

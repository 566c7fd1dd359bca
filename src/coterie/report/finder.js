// Looks rows up by name. Every name is put into the page as text, never as markup.
(() => {
  const MOST_SHOWN = 20;
  const fold = (text) => text.normalize("NFKC").toLowerCase().trim();
  let rows, keys, query, count, found;
  const group = (number) => `group ${number} (${rows.groupNames[number]})`;

  function facts(row) {
    if (rows.groups[row] < 0) return "no group, as it has no usable values";
    const second = rows.runnersUp[row] < 0 ? "" : `; runner-up: ${group(rows.runnersUp[row])}`;
    return `${group(rows.groups[row])}; confidence ${rows.confidence[row]}%${second}`;
  }

  // Circles this mark, or none.
  function ring(mark) {
    const circle = document.getElementById("ring");
    circle.setAttribute("r", mark ? 9 : 0);
    if (mark) ["x", "y"].forEach((axis) => circle.setAttribute(`c${axis}`, mark.getAttribute(axis)));
  }

  function show(row) {
    const name = rows.names[row];
    const mark = [...document.querySelectorAll("#map use")].find((one) => one.textContent === name);
    ring(mark);
    const pointed = document.getElementById("pointed");
    pointed.textContent = `${name}: ${facts(row)}${mark ? "" : ". It is not drawn."}`;
    return pointed;
  }

  function pick(row) {
    const detail = { row, name: rows.names[row], group: rows.groups[row], runnerUp: rows.runnersUp[row] };
    document.dispatchEvent(new CustomEvent("picked", { detail }));
  }

  function result(row) {
    const [item, button, name] = ["li", "button", "bdi"].map((tag) => document.createElement(tag));
    name.textContent = rows.names[row];
    button.type = "button";
    button.append(name, `: ${facts(row)}`);
    button.addEventListener("click", () => {
      show(row).scrollIntoView({ block: "nearest" });
      pick(row);
    });
    item.append(button);
    return item;
  }

  function search() {
    const wanted = fold(query.value);
    const exact = [];
    const partial = [];
    keys.forEach((key, row) => {
      if (!wanted || !key.includes(wanted)) return;
      const isExact = [wanted, `line ${wanted}`, `row ${wanted}`].includes(key);
      (isExact || key.startsWith(`${wanted} (`) ? exact : partial).push(row);
    });
    const all = exact.concat(partial);
    found.replaceChildren(...all.slice(0, MOST_SHOWN).map(result));
    const more = all.length > MOST_SHOWN ? `; the first ${MOST_SHOWN} are shown` : "";
    const matches = all.length === 1 ? "1 row matches" : `${all.length.toLocaleString("en")} rows match`;
    count.textContent = wanted ? `${all.length ? matches : "No row matches"}${more}.` : "";
  }

  // The live page draws the finder anew after each change, and the search goes on.
  function start() {
    if (!document.getElementById("finder")) return;
    const wanted = query?.value ?? "";
    rows = JSON.parse(document.getElementById("rows").textContent);
    keys = rows.names.map(fold);
    [query, count, found] = ["query", "count", "found"].map((id) => document.getElementById(id));
    query.addEventListener("input", search);
    query.addEventListener("keydown", (event) => {
      if (event.key === "Enter") found.querySelector("button")?.click();
    });
    query.value = wanted;
    search();
  }

  document.addEventListener("pointed", ({ detail }) => {
    const row = rows ? rows.names.indexOf(detail.name) : -1;
    if (row >= 0) show(row);
    if (row >= 0 && detail.isClick) pick(row);
  });
  document.addEventListener("redrawn", start);
  start();
})();

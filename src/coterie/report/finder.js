// Looks rows up by name. Every name is put into the page as text, never as markup.
(() => {
  const MOST_SHOWN = 20;
  const rows = JSON.parse(document.getElementById("rows").textContent);
  const [query, count, found] = ["query", "count", "found"].map((id) => document.getElementById(id));
  const fold = (text) => text.normalize("NFKC").toLowerCase().trim();
  const keys = rows.names.map(fold);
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

  function result(row) {
    const [item, button, name] = ["li", "button", "bdi"].map((tag) => document.createElement(tag));
    name.textContent = rows.names[row];
    button.type = "button";
    button.append(name, `: ${facts(row)}`);
    button.addEventListener("click", () => show(row).scrollIntoView({ block: "nearest" }));
    item.append(button);
    return item;
  }

  query.addEventListener("input", () => {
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
  });

  query.addEventListener("keydown", (event) => {
    if (event.key === "Enter") found.querySelector("button")?.click();
  });

  document.addEventListener("pointed", (event) => {
    const row = rows.names.indexOf(event.detail);
    if (row >= 0) show(row);
  });
})();

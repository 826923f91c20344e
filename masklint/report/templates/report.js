"use strict";
const PAGE = 25;
const byId = (id) => document.getElementById(id);

for (const element of document.querySelectorAll(".copy, .filters")) element.hidden = false;

document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  const source = target.previousElementSibling;
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected"; // a mail preview may have no clipboard
  }
  setTimeout(() => (target.textContent = "Copy"), 1500);
});

if (byId("table")) setUpTable(byId("table"));

function setUpTable(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows].map((element) => {
    const cells = [...element.cells].map((cell) => cell.firstChild?.textContent ?? "");
    return { element, cells, text: cells.join(" ").toLowerCase() };
  });
  let limit = PAGE;

  function draw(newLimit) {
    limit = newLimit;
    const [search, rule, level] = ["search", "rule", "level"].map((id) => byId(id).value);
    const matching = rows.filter(
      ({ cells, text }) =>
        (!level || cells[0] === level) &&
        (!rule || cells[1] === rule) &&
        text.includes(search.toLowerCase()),
    );
    body.replaceChildren(...matching.slice(0, limit).map((row) => row.element));
    byId("shown").value = `Showing ${body.rows.length} of ${matching.length}`;
    byId("more").hidden = matching.length <= limit;
  }

  for (const id of ["search", "rule", "level"]) byId(id).addEventListener("input", () => draw(PAGE));
  byId("more").addEventListener("click", () => draw(limit * 4));
  for (const link of document.querySelectorAll("[data-rule]")) {
    link.addEventListener("click", () => {
      byId("rule").value = link.dataset.rule;
      draw(PAGE);
    });
  }

  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      rows.sort((one, other) => sign * compare(one.cells[column], other.cells[column]));
      draw(limit);
    });
  });
  draw(PAGE);
}

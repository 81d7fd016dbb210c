"use strict";

function element(name, text, className = "") {
  return Object.assign(document.createElement(name), { textContent: text, className });
}

for (const timeline of document.querySelectorAll(".timeline")) {
  const rows = [...timeline.querySelectorAll("tbody tr")];
  const pane = timeline.querySelector(".steps");
  const broke = rows.findIndex((row) => row.classList.contains("broke"));
  let current = broke;

  // A row holds only the balances that changed in it.
  const balancesAfter = (index) =>
    new Map(rows.slice(0, index + 1).flatMap((row) => JSON.parse(row.dataset.balances)));

  const show = (index) => {
    current = Math.max(0, Math.min(rows.length - 1, index));
    const row = rows[current];
    for (const old of timeline.querySelectorAll("[aria-current]")) old.removeAttribute("aria-current");
    for (const each of [row, ...timeline.querySelectorAll(`[data-row="${current}"]`)]) {
      each.setAttribute("aria-current", "step");
    }
    const label = row.cells[0].textContent;
    const title = row.dataset.actor ? `Step ${label}: ${row.dataset.actor}` : label;
    const before = balancesAfter(current - 1);
    const balances = element("dl", "", "balances");
    for (const [name, amount] of balancesAfter(current)) {
      const kind = amount === null ? "unseen" : current && amount !== before.get(name) ? "moved" : "";
      balances.append(element("dt", name), element("dd", amount ?? "not visible", kind));
    }
    const what = row.querySelector(".what").cloneNode(true);
    timeline.querySelector(".now").replaceChildren(element("h3", title), what, balances);

    const box = row.getBoundingClientRect();
    const view = pane.getBoundingClientRect();
    const top = view.top + pane.querySelector("thead").offsetHeight;
    if (box.top < top || box.height > view.bottom - top) pane.scrollTop += box.top - top;
    else if (box.bottom > view.bottom) pane.scrollTop += box.bottom - view.bottom + 2;
  };

  timeline.addEventListener("keydown", (event) => {
    const [back, on] = [current - 1, current + 1];
    const to = {
      ArrowLeft: back, ArrowUp: back, k: back, ArrowRight: on, ArrowDown: on, j: on,
      Home: 0, End: rows.length - 1, b: broke,
    }[event.key];
    if (to === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    show(to);
    pane.scrollIntoView({ block: "nearest" });
  });
  timeline.addEventListener("click", ({ target }) => {
    if (target.dataset.move) show(current + Number(target.dataset.move));
    else if (target.dataset.row) show(Number(target.dataset.row));
    else if (target.closest("tbody tr")) show(rows.indexOf(target.closest("tr")));
  });
  show(broke);
}
document.querySelector(".timeline")?.focus({ preventScroll: true });

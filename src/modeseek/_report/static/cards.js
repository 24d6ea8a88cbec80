// The cards and the chart of one level.
import { folded } from "./rows.js";

const ROWS_AT_A_TIME = 20;

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

export const definingColumns = (card) =>
  card?.dataset.columns ? card.dataset.columns.split(",").map(Number) : [];

// List these rows at the foot of the card.
export function listRows(card, rows, listed, heading, marked) {
  const [list, first] = [element("ul"), definingColumns(card)];
  const more = element("button", { type: "button", textContent: "More rows" });
  more.onclick = () => {
    for (const row of listed.slice(list.children.length, list.children.length + ROWS_AT_A_TIME)) {
      const textContent = rows.cells(row, first).join(" · ");
      list.append(element("li", { textContent, className: row === marked ? "marked" : "" }));
    }
    more.hidden = list.children.length === listed.length;
  };
  more.onclick();
  const listing = element("div", { className: "listing" });
  listing.append(element("b", { textContent: heading }), list, more);
  card.append(listing);
}

// How well a card answers a search: by its name, then its traits, then the share of its rows.
export function relevance(card, holdsAll, shareOfRows) {
  const [name, traits] = [".name", ".traits"].map((part) =>
    folded(card.querySelector(part).textContent),
  );
  return 2 * holdsAll(name) + holdsAll(`${name}\n${traits}`) + shareOfRows;
}

export function sortChart(heading) {
  const isFalling = heading.ariaSort !== "descending";
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = isFalling ? "descending" : "ascending";
  const body = heading.closest("table").tBodies[0];
  const key = (row) =>
    heading.cellIndex
      ? Number(row.cells[heading.cellIndex].style.getPropertyValue("--score"))
      : -row.dataset.cluster;
  body.append(...[...body.rows].sort((a, b) => (key(b) - key(a)) * (isFalling ? 1 : -1)));
}

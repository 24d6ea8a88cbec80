// What a click, a tap or a search does.
import { definingColumns, listRows, relevance, sortChart } from "./cards.js";
import { Picture } from "./picture.js";
import { folded, Rows } from "./rows.js";

const CELLS_IN_A_TIP = 6;
const byId = (id) => document.getElementById(id);
const settings = JSON.parse(byId("settings").textContent);
const rows = new Rows(JSON.parse(byId("rows").textContent));
const picture = await Picture.embed(byId("picture"), settings, rows);
const templates = document.querySelectorAll("template.level");
const levelButtons = document.querySelectorAll("#levels button");
const home = () => settings.mainView ?? picture.everything;
const state = { cards: new Map(), chosen: null, matches: null };

// The page opens with one level's cards and chart in place, and the others' wait in templates.
const opening = document.createElement("div");
opening.append(...byId("cards").children);
templates[settings.current].content.append(opening, byId("chart").firstElementChild);

function showLevel(place) {
  const [cards, chart] = templates[place].content.cloneNode(true).children;
  byId("cards").replaceChildren(...cards.children);
  byId("chart").replaceChildren(chart);
  const level = settings.levels[place];
  Object.assign(state, rows.at(level), { level });
  const every = [...document.querySelectorAll(".card")];
  state.cards = new Map(every.map((card) => [Number(card.dataset.cluster), card]));
  levelButtons.forEach((button, own) => {
    button.ariaPressed = own === place;
  });
  if (byId("other-level")) byId("other-level").hidden = place === settings.current;
  picture.setLevel(level, state.labels, state.members);
  search();
}

function search() {
  const words = folded(byId("search").value).split(/\s+/).filter(Boolean);
  const holdsAll = (text) => words.every((word) => text.includes(word));
  state.isWanted = (row) => holdsAll(rows.textOf(row));
  const score = (cluster) => {
    const own = state.members[cluster] ?? [];
    const share = own.filter(state.isWanted).length / (own.length || 1);
    return relevance(state.cards.get(cluster), holdsAll, share);
  };
  const scores = new Map([...state.cards.keys()].map((c) => [c, words.length ? score(c) : 1]));
  const ranked = [...scores.keys()].sort((a, b) => scores.get(b) - scores.get(a));
  for (const [cluster, card] of state.cards) card.hidden = !scores.get(cluster);
  byId("cards").prepend(...ranked.map((cluster) => state.cards.get(cluster)));
  state.matches = words.length ? new Set(ranked.filter((c) => scores.get(c))) : null;
  const found = state.matches && `${state.matches.size} of ${scores.size} clusters match.`;
  byId("matches").textContent = found;
  byId("side").scrollTop = 0;
  choose(null);
}

// Highlight a cluster and list its rows, with `row` first if a dot led here. null chooses none.
function choose(cluster, row = null) {
  state.chosen = cluster;
  document.querySelector(".listing")?.remove();
  for (const [own, card] of state.cards) {
    card.classList.toggle("chosen", own === cluster);
    card.querySelector("h3 button").ariaExpanded = own === cluster;
  }
  picture.highlight(cluster === null ? state.matches : new Set([cluster]));
  picture.mark(row);
  showTip(row);
  const card = state.cards.get(cluster);
  if (!card) return;
  const own = (state.members[cluster] ?? []).toSorted((a, b) => rows.numbers[a] - rows.numbers[b]);
  const wanted = state.matches ? own.filter(state.isWanted) : [];
  const listed = new Set([...(row === null ? [] : [row]), ...(wanted.length ? wanted : own)]);
  const which = wanted.length ? "Rows that match" : "Its rows in this page";
  listRows(card, rows, [...listed], `${which}: ${listed.size.toLocaleString("en")}`, row);
  card.hidden = false;
  const side = byId("side");
  if (side.scrollHeight > side.clientHeight) side.scrollTop = card.offsetTop - side.offsetTop;
  else if (card.getBoundingClientRect().left < byId("view").getBoundingClientRect().right) {
    card.scrollIntoView();
  }
}

function zoomTo(cluster) {
  choose(cluster);
  if (state.members[cluster]) picture.fit(picture.boxOf(cluster));
}

function showTip(row) {
  const tip = byId("tip");
  tip.hidden = row === null;
  if (row === null) return;
  const cluster = state.labels[row];
  const name = state.level.names[cluster] ?? "";
  const title = `Cluster ${cluster}${name && !name.startsWith("Cluster ") ? `: ${name}` : ""}`;
  const cells = rows.cells(row, definingColumns(state.cards.get(cluster)), CELLS_IN_A_TIP);
  tip.textContent = [cluster < 0 ? "In no cluster" : title, ...cells].join("\n");
  const [left, top] = picture.pixelOf(picture.x[row], picture.y[row]);
  const { clientWidth: width, clientHeight: height } = byId("frame");
  tip.style.left = tip.style.top = 0;
  const beside = (at, size, room) =>
    at + 12 + size < room ? at + 12 : Math.max(at - 12 - size, 0);
  const [ownWidth, ownHeight] = [tip.offsetWidth, tip.offsetHeight];
  tip.style.left = `${beside(left, ownWidth, width)}px`;
  tip.style.top = `${beside(top, ownHeight, height)}px`;
}

function rowUnder(event) {
  const { left, top } = byId("picture").getBoundingClientRect();
  return picture.rowNear(event.clientX - left, event.clientY - top);
}

function listenToThePicture() {
  let pressed = null;
  const on = (type, act) => byId("picture").addEventListener(type, act, true);
  on("pointerdown", (event) => {
    pressed = event.isPrimary ? event : null;
  });
  on("click", (event) => {
    if (!pressed || Math.hypot(event.x - pressed.x, event.y - pressed.y) > 8) return; // a drag
    const row = rowUnder(event);
    choose(row === null ? null : state.labels[row], row);
  });
  on("pointermove", (event) => {
    if (event.pointerType === "mouse") showTip(event.buttons ? null : rowUnder(event));
  });
  on("pointerleave", (event) => event.pointerType === "mouse" && showTip(null));
  picture.onMove = () => {
    showTip(null);
    const count = picture.anchors.filter((own) => own && !picture.isOnScreen(own)).length;
    const clusters = count === 1 ? "1 cluster is" : `${count.toLocaleString("en")} clusters are`;
    byId("off-screen").textContent = count ? `${clusters} out of view.` : "";
  };
}

const clicks = {
  "zoom-in": () => picture.fit(picture.inView(1 / 2)),
  "zoom-out": () => picture.fit(picture.inView(2)),
  "main-view": () => picture.fit(home()),
  "show-all": () => {
    choose(null);
    picture.fit(picture.everything);
  },
  tiles: ({ currentTarget: button }) => {
    button.ariaPressed = button.ariaPressed !== "true";
    picture.showTiles(button.ariaPressed === "true");
  },
  cards: ({ target }) => {
    const card = target.closest(".card");
    if (!card || target.closest(".listing") || !getSelection().isCollapsed) return;
    if (Number(card.dataset.cluster) !== state.chosen) return zoomTo(Number(card.dataset.cluster));
    choose(null);
    picture.fit(home());
  },
  chart: ({ target }) => {
    if (target.closest("thead th")) return sortChart(target.closest("th"));
    if (!target.closest("tr")) return;
    document.querySelector("main").scrollIntoView();
    zoomTo(Number(target.closest("tr").dataset.cluster));
  },
};
for (const [id, act] of Object.entries(clicks)) byId(id)?.addEventListener("click", act);
levelButtons.forEach((button, place) => {
  button.onclick = () => showLevel(place);
});
byId("search").oninput = search;
addEventListener("beforeprint", () => {
  const still = picture.snapshot();
  still.removeAttribute("style");
  still.className = "snapshot";
  document.querySelector(".snapshot")?.remove();
  byId("frame").append(still);
});
listenToThePicture();
showLevel(settings.current);
picture.fit(home());
document.body.dataset.ready = "";

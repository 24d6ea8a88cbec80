// The dots and the names. Bokeh draws them; this says which, where and in what colour.
import { EQUATOR, updateGraticule } from "./graticule.js";

const NO_CLUSTER = 0xbfbfbf;
const FADED = 0xd9dee599;
const REACH = 16; // pixels, from the pointer to a dot
const LONGEST_LINE = 24; // characters
const LINE_HEIGHT = 14; // pixels
const MOST_NAMES = 60;

function boxAround(xs, ys) {
  const ends = (values) => [
    values.reduce((a, b) => Math.min(a, b)),
    values.reduce((a, b) => Math.max(a, b)),
  ];
  return [ends(xs), ends(ys)];
}

const median = (values) => Float64Array.from(values).sort()[values.length >> 1];

// A name is broken at its commas. A part that is still too long loses its middle.
function linesOf(name) {
  const lines = [];
  for (const part of name.split(/(?<=,) /)) {
    const signs = [...part];
    if (lines.length && lines.at(-1).length + part.length < LONGEST_LINE) {
      lines.push(`${lines.pop()} ${part}`);
    } else if (signs.length <= 2 * LONGEST_LINE) lines.push(part);
    else lines.push(`${signs.slice(0, LONGEST_LINE).join("")}…${signs.slice(-16).join("")}`);
  }
  return lines;
}

export class Picture {
  static async embed(element, settings, rows) {
    const views = await Bokeh.embed.embed_item(settings.figure, element.id);
    const [view] = views;
    // Bokeh's own promise, `view.ready`, at times never settles.
    while (!view.has_finished()) await new Promise(requestAnimationFrame);
    return new Picture(view, settings, rows);
  }

  constructor(view, settings, rows) {
    Object.assign(this, { view, settings, figure: view.model, rows, y: rows.y });
    this.ruler = document.createElement("canvas").getContext("2d");
    this.ruler.font = "12px system-ui, sans-serif";
    this.onMove = () => {};
    // A finger that moves up or down scrolls the page.
    view.canvas_view.events_el.style.touchAction = "pan-y";
    const { x_range, y_range, properties } = this.figure;
    for (const range of [x_range, y_range]) range.change.connect(() => this.moved());
    for (const size of [properties.inner_width, properties.inner_height]) {
      size.change.connect(() => this.box && this.fit(this.box));
    }
  }

  part(name) {
    return this.figure.document.get_model_by_name(name);
  }

  colour(cluster) {
    const { palette } = this.settings;
    return 256 * (cluster < 0 ? NO_CLUSTER : palette[cluster % palette.length]) + 255;
  }

  setLevel(level, labels, members) {
    Object.assign(this, { level, labels, members });
    // A map's edge cuts no cluster in two: each row goes to the side that its centre is on.
    this.x = this.rows.x.map((x, i) => {
      const center = level.centers?.[0][labels[i]] ?? x;
      return x + EQUATOR * Math.round((center - x) / EQUATOR);
    });
    this.everything = boxAround(this.x, this.y);
    this.anchors = level.names.map((_, cluster) => this.anchor(cluster));
  }

  // A name stands on the dot nearest to the median, as the median itself may lie among others.
  anchor(cluster) {
    const own = this.members[cluster];
    if (!own?.length) return null;
    if (this.level.centers) return this.level.centers.map((axis) => axis[cluster]);
    const middle = [this.x, this.y].map((axis) => median(own.map((i) => axis[i])));
    const [width, height] = this.everything.map(([low, high]) => high - low || 1);
    const gap = (i) =>
      Math.hypot((this.x[i] - middle[0]) / width, (this.y[i] - middle[1]) / height);
    const nearest = own.reduce((a, b) => (gap(b) < gap(a) ? b : a));
    return [this.x[nearest], this.y[nearest]];
  }

  // `lit` is a set of clusters, or null for all.
  highlight(lit) {
    this.lit = lit;
    const isLit = (cluster) => !lit || lit.has(cluster);
    const rows = Array.from(this.x.keys()).reverse();
    const [front, back] = [true, false].map((own) =>
      rows.filter((i) => isLit(this.labels[i]) === own),
    );
    const sizeFor = (count) => Math.min(Math.max(200 / Math.sqrt(count), 3), 8);
    const drawn = back.concat(front);
    this.part("dots").data = {
      x: Float64Array.from(drawn, (i) => this.x[i]),
      y: Float64Array.from(drawn, (i) => this.y[i]),
      colour: drawn.map((i, place) => (place < back.length ? FADED : this.colour(this.labels[i]))),
      size: drawn.map((_, place) => sizeFor(place < back.length ? rows.length : front.length)),
    };
    const { centers, sizes, outlines } = this.level;
    const circled = centers ? [...sizes.keys()].filter((c) => isLit(c) && sizes[c] > 0) : [];
    const largest = Math.max(...sizes);
    this.part("circles").data = {
      x: circled.map((cluster) => centers[0][cluster]),
      y: circled.map((cluster) => centers[1][cluster]),
      colour: circled.map((cluster) => this.colour(cluster)),
      size: circled.map((cluster) => Math.max(6, 40 * Math.sqrt(sizes[cluster] / largest))),
    };
    const outlined = Object.keys(outlines).map(Number).filter(isLit);
    this.part("outlines").data = {
      x: outlined.map((cluster) => outlines[cluster][0]),
      y: outlined.map((cluster) => outlines[cluster][1]),
      colour: outlined.map((cluster) => this.colour(cluster)),
    };
    this.placeNames();
  }

  mark(row) {
    const rows = row === null ? [] : [row];
    this.part("marked").data = { x: rows.map((i) => this.x[i]), y: rows.map((i) => this.y[i]) };
  }

  boxOf(cluster) {
    const own = this.members[cluster];
    const box = boxAround(...[this.x, this.y].map((axis) => own.map((i) => axis[i])));
    // Some of the surroundings stay in view: 50 metres of a map, or a twentieth of another picture.
    return box.map(([low, high], axis) => {
      const [start, end] = this.everything[axis];
      const margin = this.settings.kind === "map" ? 50 : (end - start) / 20;
      return [low - margin, high + margin];
    });
  }

  // Show this box, in true proportions unless the axes have units of their own.
  fit(box) {
    this.box = box;
    const { x_range, y_range, inner_width, inner_height } = this.figure;
    const pixels = [inner_width, inner_height];
    if (!(inner_width > 0 && inner_height > 0)) return;
    const least = this.settings.kind === "map" ? 100 : 1;
    const scales = box.map(([low, high], axis) => (high - low || least) / (0.92 * pixels[axis]));
    if (this.settings.kind !== "scatter") scales.fill(Math.max(...scales));
    this.isFitting = true;
    [x_range, y_range].forEach((range, axis) => {
      const middle = (box[axis][0] + box[axis][1]) / 2;
      const half = (scales[axis] * pixels[axis]) / 2;
      range.setv({ start: middle - half, end: middle + half });
    });
    this.isFitting = false;
    this.moved(true);
  }

  inView(factor = 1) {
    return [this.figure.x_range, this.figure.y_range].map(({ start, end }) => {
      const half = (0.92 * factor * (end - start)) / 2;
      return [(start + end) / 2 - half, (start + end) / 2 + half];
    });
  }

  moved(isFitted = false) {
    if (this.isFitting) return;
    if (!isFitted) this.box = this.inView();
    cancelAnimationFrame(this.update);
    this.update = requestAnimationFrame(() => {
      if (this.settings.kind === "map") updateGraticule(this.figure, this.part("metres"));
      this.placeNames();
      this.onMove();
    });
  }

  pixelOf(x, y) {
    const { frame } = this.view;
    return [frame.x_scale.compute(x), frame.y_scale.compute(y)];
  }

  isOnScreen(place) {
    return this.view.frame.bbox.contains(...this.pixelOf(...place));
  }

  // From the largest cluster on, each name that overlaps no earlier one.
  placeNames() {
    const { bbox, x_scale, y_scale } = this.view.frame;
    const placed = [];
    this.anchors.forEach((anchor, cluster) => {
      if (!anchor || placed.length === MOST_NAMES || !this.isOnScreen(anchor)) return;
      if (this.lit && !this.lit.has(cluster)) return;
      const name = this.level.names[cluster];
      const lines = linesOf(name.startsWith("Cluster ") ? name : `${cluster} · ${name}`);
      const half = Math.max(...lines.map((line) => this.ruler.measureText(line).width)) / 2 + 4;
      const rise = (LINE_HEIGHT * lines.length) / 2 + 5;
      const [left, top] = this.pixelOf(...anchor);
      const x = Math.min(Math.max(left, bbox.left + half), bbox.right - half);
      const y = Math.max(top - rise - 2, bbox.top + rise);
      const overlaps = (own) =>
        Math.abs(own.x - x) < own.half + half && Math.abs(own.y - y) < own.rise + rise + 4;
      if (!placed.some(overlaps)) placed.push({ x, y, half, rise, text: lines.join("\n") });
    });
    this.part("names").data = {
      x: placed.map(({ x }) => x_scale.invert(x)),
      y: placed.map(({ y }) => y_scale.invert(y)),
      text: placed.map(({ text }) => text),
    };
  }

  rowNear(left, top) {
    const { x_scale, y_scale } = this.view.frame;
    const [xs, ys] = [x_scale.v_compute(this.x), y_scale.v_compute(this.y)];
    let [nearest, least] = [null, REACH ** 2];
    for (let i = 0; i < xs.length; i++) {
      const square = (xs[i] - left) ** 2 + (ys[i] - top) ** 2;
      if (square < least) [nearest, least] = [i, square];
    }
    return nearest;
  }

  showTiles(areShown) {
    const tiles = this.part("tiles");
    const others = this.figure.renderers.filter((renderer) => renderer !== tiles);
    this.figure.renderers = areShown ? [tiles, ...others] : others;
  }

  // A still copy, which unlike the figure shrinks to a printed page.
  snapshot() {
    return this.view.export("png").canvas;
  }
}

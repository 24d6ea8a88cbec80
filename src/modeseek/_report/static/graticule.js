// Degrees and the scale, on a map in the web's Mercator projection.
const RADIUS = 6378137;
export const EQUATOR = 2 * Math.PI * RADIUS;
const PER_DEGREE = Math.PI / 180;

const longitudeAt = (x) => x / RADIUS / PER_DEGREE;
const latitudeAt = (y) => Math.atan(Math.sinh(y / RADIUS)) / PER_DEGREE;

function roundDegrees(low, high, count) {
  const least = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(least));
  const steps = least > 10 ? [15, 30, 60, 90, 180] : [1, 2, 5, 10].map((own) => own * power);
  const step = steps.find((own) => own >= least) ?? 360;
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 50);
  return Array.from({ length }, (_, i) => (first + i) * step);
}

function setTicks(axis, degrees, placeOf, sides) {
  const worded = (value) => {
    const signed = Number((value - 360 * Math.round(value / 360)).toFixed(7));
    return `${Math.abs(signed)}°${signed % 180 === 0 ? "" : sides[Number(signed < 0)]}`;
  };
  axis.ticker.ticks = degrees.map(placeOf);
  axis.major_label_overrides = new Map(degrees.map((own) => [placeOf(own), worded(own)]));
}

export function updateGraticule(figure, metres) {
  const { x_range: x, y_range: y, inner_width: width, inner_height: height } = figure;
  setTicks(
    figure.below[0],
    roundDegrees(longitudeAt(x.start), longitudeAt(x.end), width / 80),
    (degrees) => RADIUS * degrees * PER_DEGREE,
    "EW",
  );
  setTicks(
    figure.left[0],
    roundDegrees(Math.max(latitudeAt(y.start), -85), Math.min(latitudeAt(y.end), 85), height / 80),
    (degrees) => RADIUS * Math.asinh(Math.tan(degrees * PER_DEGREE)),
    "NS",
  );
  // The scale holds along the parallel through the middle.
  metres.end = (x.end - x.start) * Math.cos(latitudeAt((y.start + y.end) / 2) * PER_DEGREE);
}

// The rows that the page holds.

// For comparing texts without their case or accents.
export const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

export class Rows {
  constructor({ places, ...others }) {
    Object.assign(this, others);
    [this.x, this.y] = places.map((axis) => Float64Array.from(axis));
  }

  // Each row's cluster at a level, and each cluster's rows.
  at(level) {
    const labels = this.leaves.map((leaf) => (leaf < 0 ? -1 : level.leafLabels[leaf]));
    const members = [];
    labels.forEach((cluster, row) => {
      members[cluster] ??= [];
      members[cluster].push(row);
    });
    return { labels, members };
  }

  // Its number and its cells, with the columns in `first` before the others.
  cells(row, first, most = Number.POSITIVE_INFINITY) {
    const order = [...new Set([...first, ...this.columns.keys()])];
    const shown = order
      .slice(0, most)
      .map((j) => `${this.columns[j][0]}: ${this.columns[j][1][row]}`);
    const nMore = order.length - shown.length + this.nLeftOut;
    const more = nMore ? [`and ${nMore} more`] : [];
    return [`row ${this.numbers[row].toLocaleString("en")}`, ...shown, ...more];
  }

  textOf(row) {
    this.texts ??= this.numbers.map((_, i) =>
      folded(
        this.columns
          .slice(0, this.nTexts)
          .map(([, cells]) => cells[i])
          .join("\n"),
      ),
    );
    return this.texts[row];
  }
}


// The chart of instructions against cycles. Only what is in sight is drawn.

const canvas = document.getElementById("chart");
const pen = canvas.getContext("2d");
const css = name => getComputedStyle(document.documentElement).getPropertyValue(name);
const [INK, FAINT, LINE, STALL, FLUSH, FORWARD, MONO] =
  ["--ink", "--faint", "--line", "--stall", "--flush", "--forward", "--mono"].map(css);
const CELL = 30, ROW = 26, HEAD = 26, SYMBOLS = 135, LABELS = 350;

const chartWidth = () => canvas.clientWidth / view.zoom;
const chartHeight = () => canvas.clientHeight / view.zoom;
const rowsInSight = () => Math.max(Math.floor((chartHeight() - HEAD) / ROW), 1);
const cyclesInSight = () => Math.max(Math.floor((chartWidth() - LABELS) / CELL), 1);
const xOf = cycle => LABELS + (cycle - view.leftCycle) * CELL;
const yOf = index => HEAD + (index - view.topRow) * ROW;

// The picture holds still until the chosen cycle nears its edge.
function follow() {
  const active = rowsAt(view.cycle), tall = rowsInSight(), wide = cyclesInSight();
  const first = Math.min(active[0]?.index ?? Infinity, view.row.index);
  const last = Math.max(active.at(-1)?.index ?? 0, view.row.index);
  const rowsFit = first >= view.topRow && Math.min(last, first + tall - 1) < view.topRow + tall;
  if (rowsFit && view.cycle >= view.leftCycle && view.cycle < view.leftCycle + wide - 1) return;
  const spare = Math.max(tall - (last - first + 1), 0);
  view.topRow = Math.max(first - Math.min(Math.floor(spare / 3), Math.floor(wide / 5)), 0);
  view.leftCycle = Math.max(rows[view.topRow].start, view.cycle - Math.floor(wide / 2), run.begin);
  view.leftCycle = Math.min(view.leftCycle, view.cycle);
}

function write(text, x, y, colour, { align = "left", weight = "", size = 14 } = {}) {
  pen.font = `${weight} ${size}px ${MONO}`;
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

function box(x, y, width, height, colour, radius = 0) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fill();
}

function drawChart() {
  const scale = devicePixelRatio * view.zoom, width = chartWidth(), height = chartHeight();
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  pen.scale(scale, scale);
  pen.textBaseline = "middle";
  const shown = rows.slice(view.topRow, view.topRow + rowsInSight() + 1);
  const lastCycle = view.leftCycle + cyclesInSight();

  box(0, yOf(view.row.index), width, ROW, "#e3ecff");
  box(xOf(view.cycle), 0, CELL, height, "#1c243018");
  for (const row of shown) drawRow(row, lastCycle);
  for (const row of shown) row.forwards?.forEach(drawForward);
  box(0, 0, LABELS, height, "white");
  box(0, yOf(view.row.index), LABELS, ROW, "#e3ecff");
  shown.forEach(drawLabel);
  drawRuler(width, lastCycle);
}

function drawRow(row, lastCycle) {
  if (row.start > lastCycle || row.end <= view.leftCycle) return;
  const y = yOf(row.index), lost = row.fate === "flushed";
  // The line shows between stages, while the instruction waits in a queue.
  box(xOf(row.start) + 4, y + ROW / 2 - 1, (row.end - row.start) * CELL - 8, 2, LINE);
  for (const { stage, from, to } of row.spans)
    for (let cycle = Math.max(from, view.leftCycle); cycle < to && cycle <= lastCycle; cycle++) {
      const held = cycle < to - 1;
      const colour = lost ? "#f6d3d7" : held ? "#ffdf9e" : stageColour(stage);
      box(xOf(cycle) + 1, y + 2, CELL - 2, ROW - 4, colour, 4);
      const ink = lost ? FLUSH : held ? STALL : INK;
      write(stageLetters[stage], xOf(cycle) + CELL / 2, y + ROW / 2 + 1, ink, {
        align: "center", weight: held || lost ? "" : "bold",
      });
    }
  const notes = lost
    ? [`flushed: ${redirectAt(row.detail)?.name ?? "redirect"}`]
    : [...ownStalls(row)].map(([name, cycles]) => `${name}, ${plural(cycles, "cycle")}`);
  if (row.fate === "trapped") notes.push(`trap: ${row.detail}`);
  const colour = lost || row.fate === "trapped" ? FLUSH : STALL, text = notes.join("; ");
  const fitsAfter = xOf(row.end) + text.length * 8 < chartWidth() || xOf(row.start) < LABELS + 150;
  const x = fitsAfter ? xOf(row.end) + 8 : xOf(row.start) - 8;
  write(text, x, y + ROW / 2 + 1, colour, { size: 13, align: fitsAfter ? "left" : "right" });
}

// From the end of the cycle that makes the value to the start of the one that uses it.
function drawForward({ cycle, producer, consumer }) {
  const x = xOf(cycle + 1), from = yOf(producer) + ROW / 2, to = yOf(consumer) + 7;
  pen.strokeStyle = pen.fillStyle = FORWARD;
  pen.lineWidth = cycle === view.cycle ? 2.5 : 1.3;
  pen.beginPath();
  pen.moveTo(x - 4, from);
  pen.lineTo(x + 4, to);
  pen.stroke();
  box(x - 7, from - 3, 6, 6, FORWARD, 3);
  pen.beginPath();
  pen.moveTo(x + 5, to + 5);
  pen.lineTo(x - 0.5, to - 3);
  pen.lineTo(x + 8, to - 4);
  pen.fill();
}

function drawLabel(row) {
  const y = yOf(row.index) + ROW / 2 + 1, lost = row.fate === "flushed";
  const place = row.code.symbol || row.code.pc, text = row.code.text.slice(0, 25);
  write(place.length > 17 ? `…${place.slice(-16)}` : place, SYMBOLS - 4, y, FAINT, {
    align: "right", size: 12,
  });
  write(text, SYMBOLS + 6, y, lost ? "#c9838b" : INK, { size: 13.5 });
  if (lost) box(SYMBOLS + 6, y - 1, pen.measureText(text).width, 1, "#c9838b");
}

function drawRuler(width, lastCycle) {
  box(0, 0, width, HEAD, "white");
  box(0, HEAD - 1, width, 1, LINE);
  write("cycle", LABELS - 34, HEAD / 2, FAINT, { align: "right", size: 12 });
  for (let cycle = view.leftCycle; cycle <= lastCycle; cycle++)
    if (cycle % 5 === 0 && Math.abs(cycle - view.cycle) > 1)
      write(cycle, xOf(cycle) + CELL / 2, HEAD / 2, FAINT, { align: "center", size: 12 });
  const middle = xOf(view.cycle) + CELL / 2, wide = `${view.cycle}`.length * 8 + 14;
  box(middle - wide / 2, 3, wide, HEAD - 7, INK, 4);
  write(view.cycle, middle, HEAD / 2, "white", { align: "center", size: 13, weight: "bold" });
}

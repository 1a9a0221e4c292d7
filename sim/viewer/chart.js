
// The chart of instructions against cycles. Only what is in sight is drawn.

const canvas = document.getElementById("chart");
const pen = canvas.getContext("2d");
const css = name => getComputedStyle(document.documentElement).getPropertyValue(name);
const [INK, FAINT, LINE, STALL, FLUSH, FORWARD, MONO] =
  ["--ink", "--faint", "--line", "--stall", "--flush", "--forward", "--mono"].map(css);
const CELL = 30, ROW = 26, HEAD = 26, SYMBOLS = 135, TEXTS = 215, GAP = 8;

const chartWidth = () => canvas.clientWidth / view.zoom;
const chartHeight = () => canvas.clientHeight / view.zoom;
// The labels never take half of the chart. When room is short, the symbols go first.
const symbolsWidth = () => (chartWidth() > 2 * (SYMBOLS + TEXTS) ? SYMBOLS : 0);
const labelsWidth = () => Math.min(symbolsWidth() + TEXTS, chartWidth() / 2);
const rowsInSight = () => Math.max(Math.floor((chartHeight() - HEAD) / ROW), 1);
const cyclesInSight = () => Math.max(Math.floor((chartWidth() - labelsWidth()) / CELL), 1);
const xOf = cycle => labelsWidth() + (cycle - view.leftCycle) * CELL;
const yOf = index => HEAD + (index - view.topRow) * ROW;

// The picture holds still until the chosen cycle or instruction nears its edge.
function follow() {
  const active = rowsAt(view.cycle), tall = rowsInSight(), wide = cyclesInSight(), chosen = view.row.index;
  const first = Math.max(Math.min(active[0]?.index ?? chosen, chosen), chosen - tall + 1);
  const last = Math.min(Math.max(active.at(-1)?.index ?? chosen, chosen), first + tall - 1);
  const rowsFit = first >= view.topRow && last < view.topRow + tall;
  if (rowsFit && view.cycle >= view.leftCycle && view.cycle < view.leftCycle + wide - 1) return;
  const spare = tall - (last - first + 1);
  const unfilled = spare - (rows.length - 1 - last);
  const above = Math.max(Math.min(Math.floor(spare / 3), Math.floor(wide / 5)), unfilled);
  view.topRow = Math.max(first - above, 0);
  view.leftCycle = Math.max(rows[view.topRow].start, view.cycle - Math.floor(wide / 2), run.begin);
  view.leftCycle = Math.min(view.leftCycle, view.cycle);
}

function widthOf(text, size) {
  pen.font = `${size}px ${MONO}`;
  return pen.measureText(text).width;
}

function shortened(text, size, room) {
  if (widthOf(text, size) <= room) return text;
  while (text && widthOf(`${text}…`, size) > room) text = text.slice(0, -1);
  return `${text}…`;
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

  drawHighlights(width);
  box(xOf(view.cycle), 0, CELL, height, "#1c243018");
  for (const row of shown) drawRow(row, lastCycle);
  for (const row of shown) row.forwards.forEach(drawForward);
  for (const row of shown) drawNote(row, lastCycle);
  box(0, 0, labelsWidth(), height, "white");
  drawHighlights(labelsWidth());
  shown.forEach(drawLabel);
  drawRuler(width, lastCycle);
}

// The chosen instruction, those that it waits for, and the one at which the run went wrong.
function drawHighlights(width) {
  for (const wait of view.row.waits) box(0, yOf(wait.producer), width, ROW, "#fff4dc");
  box(0, yOf(view.row.index), width, ROW, "#e3ecff");
  if (!culprit) return;
  if (culprit !== view.row) box(0, yOf(culprit.index), width, ROW, "#fdecee");
  for (const y of [0, ROW - 2]) box(0, yOf(culprit.index) + y, width, 2, FLUSH);
  box(0, yOf(culprit.index), 6, ROW, FLUSH);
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
}

// After the row if it fits there, or else before it, or else over its cells after the chosen one.
function drawNote(row, lastCycle) {
  if (row.start > lastCycle || row.end <= view.leftCycle) return;
  const { stalls, redirects } = historyOf(row), lost = row.fate === "flushed";
  const alarms = lost
    ? [`flushed: ${flushReason(row.detail)}`]
    : [row.fate === "trapped" && `trap: ${row.detail}`, faultNote(row), redirects.some(isMisprediction) && "mispredicted"];
  const length = ({ cycles }) => (cycles > 1 ? `, ${plural(cycles, "cycle")}` : "");
  const delays = lost ? [] : stalls.map(stall => stallText(stall) + length(stall));
  const whole = [...alarms, ...delays].filter(Boolean).join("; "), size = 13;
  if (!whole) return;
  const left = labelsWidth() + GAP, right = chartWidth() - GAP, y = yOf(row.index);
  const after = right - xOf(row.end) - GAP, before = xOf(row.start) - GAP - left;
  const isCramped = Math.max(after, before) < Math.min(widthOf(whole, size), 4 * CELL);
  const text = isCramped ? whole : shortened(whole, size, Math.max(after, before));
  const width = widthOf(text, size);
  let x = after >= width ? xOf(row.end) + GAP : xOf(row.start) - GAP - width;
  if (isCramped) {
    x = right - width;
    if (x < xOf(view.cycle + 1) + GAP) return;
    box(x - 4, y + 3, width + 8, ROW - 6, "white", 4);
  }
  write(text, x, y + ROW / 2 + 1, alarms.some(Boolean) ? FLUSH : STALL, { size });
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
  const place = row.code.symbol || row.code.pc, x = symbolsWidth() + GAP;
  const text = shortened(row.code.text, 13.5, labelsWidth() - x - 2);
  if (symbolsWidth()) {
    const [name, offset] = place.split(/(?=\+0x[0-9a-f]+$)/).concat("");
    const short = shortened(name, 12, SYMBOLS - 12 - widthOf(offset, 12)) + offset;
    write(short, SYMBOLS - 4, y, FAINT, { align: "right", size: 12 });
  }
  write(text, x, y, lost ? "#b8606b" : INK, { size: 13.5 });
  if (lost) box(x, y - 1, pen.measureText(text).width, 1, "#b8606b");
}

function drawRuler(width, lastCycle) {
  box(0, 0, width, HEAD, "white");
  box(0, HEAD - 1, width, 1, LINE);
  write("cycle", labelsWidth() - 34, HEAD / 2, FAINT, { align: "right", size: 12 });
  for (let cycle = view.leftCycle; cycle <= lastCycle; cycle++)
    if (cycle % 5 === 0 && Math.abs(cycle - view.cycle) * CELL > `${cycle}`.length * 8 + 10)
      write(cycle, xOf(cycle) + CELL / 2, HEAD / 2, FAINT, { align: "center", size: 12 });
  const middle = xOf(view.cycle) + CELL / 2, wide = `${view.cycle}`.length * 8 + 14;
  box(middle - wide / 2, 3, wide, HEAD - 7, INK, 4);
  write(view.cycle, middle, HEAD / 2, "white", { align: "center", size: 13, weight: "bold" });
}

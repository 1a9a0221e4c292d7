// The recorded run (coosca/simulate/viewer/page.py writes it), and questions about it.
"use strict";

const run = JSON.parse(document.getElementById("data").textContent);
const FATES = { r: "retired", t: "trapped", f: "flushed", i: "in flight" };
const MOST_IN_FLIGHT = 128;
const FORWARD_FIELDS = ["cycle", "producer", "fromStage", "consumer", "toStage", "register"];
const WAIT_FIELDS = ["first", "end", "producer", "consumer", "register", "isCertain"];

// A row is an instruction. It has a span of cycles for each stage that it was in.
class Row {
  constructor(index) {
    this.index = index;
    this.start = run.rows.start[index];
    this.end = this.start + run.shapes[run.rows.shape[index]].at(-1)[2];
  }
  get code() { return run.codes[run.rows.code[this.index]]; }
  get fate() { return FATES[run.rows.fate[this.index]]; }
  get lane() { return Number(run.rows.lane[this.index]); }
  get detail() { return run.rows.detail[this.index]; }
  get spans() {
    return run.shapes[run.rows.shape[this.index]].map(
      ([stage, from, to]) => ({ stage, from: this.start + from, to: this.start + to }));
  }
  get forwards() { return linksOf(this, run.forwards, FORWARD_FIELDS); }
  get waits() { return linksOf(this, run.waits, WAIT_FIELDS); }
}
const rows = run.rows.start.map((_, index) => new Row(index));
const culprit = rows[run.ending?.row];

// `numbers` holds one record after another, in the order of their consumers.
function linksOf(row, numbers, fields) {
  const consumerOf = n => numbers[n * fields.length + fields.indexOf("consumer")], links = [];
  const first = countWhile(numbers.length / fields.length, n => consumerOf(n) < row.index);
  for (let n = first; consumerOf(n) === row.index; n++)
    links.push(Object.fromEntries(fields.map((name, k) => [name, numbers[n * fields.length + k]])));
  return links;
}

// How many of the numbers below `limit` pass `test`, if those that do come first.
function countWhile(limit, test) {
  let low = 0, high = limit;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

const startedBy = cycle => countWhile(rows.length, n => rows[n].start <= cycle);

function rowsAt(cycle) {
  const started = startedBy(cycle);
  return rows.slice(Math.max(started - MOST_IN_FLIGHT, 0), started).filter(row => row.end > cycle);
}

function spanAt(row, cycle) {
  return row.spans.find(span => span.from <= cycle && cycle < span.to);
}

function eventsAt(cycle, kind) {
  const numbers = run.eventSets[run.happening[cycle - run.begin]] ?? [];
  return numbers.map(n => run.events[n]).filter(event => event.kind === kind);
}

// The nearest stall in this stage or after it.
function stallAt(cycle, stage) {
  const stalls = eventsAt(cycle, "stall");
  return run.stages.slice(stage).map(name => stalls.find(e => e.stage === name)).find(Boolean);
}

// A sure redirect flushes while its instruction is held up, and is reported as that moves on.
function flushReason(cycle) {
  while (cycle < run.end && !redirectAt(cycle)) cycle++;
  return redirectAt(cycle)?.name ?? "redirect";
}

// The oldest instruction's redirect wins.
function redirectAt(cycle) {
  const redirects = eventsAt(cycle, "redirect");
  return run.stages.map(name => redirects.find(e => e.stage === name)).findLast(Boolean);
}

// The stall that begins at this instruction in this cycle, as `name` and the `waits` behind it.
function ownStallAt(row, cycle) {
  const span = spanAt(row, cycle), stall = span && stallAt(cycle, span.stage);
  if (!stall || stall.stage !== run.stages[span.stage] || cycle + 1 === span.to) return null;
  return { name: stall.name, waits: row.waits.filter(wait => wait.first <= cycle && cycle < wait.end) };
}

// Such as "data hazard: t2 from lw". `describe` gives the words for the writer.
function stallText({ name, waits }, describe = writer => writer.code.text.split(" ")[0]) {
  const parts = waits.map(wait => `${wait.register} from ${describe(rows[wait.producer])}`);
  return parts.length ? `${name}: ${parts.join(waits[0].isCertain ? " and " : " or ")}` : name;
}

// This instruction's stalls, each with its `cycles`, and the names of its redirects.
function historyOf(row) {
  if (histories.has(row)) return histories.get(row);
  const stalls = new Map(), redirects = new Set();
  for (const { stage, from, to } of row.spans)
    for (let cycle = from; cycle < to; cycle++) {
      const stall = cycle < to - 1 && ownStallAt(row, cycle), redirect = redirectAt(cycle);
      if (redirect?.stage === run.stages[stage] && !row.lane) redirects.add(redirect.name);
      if (!stall) continue;
      const text = stallText(stall);
      stalls.set(text, { ...stall, cycles: (stalls.get(text)?.cycles ?? 0) + 1 });
    }
  histories.set(row, { stalls: [...stalls.values()], redirects: [...redirects] });
  return histories.get(row);
}
const histories = new Map();

const isMisprediction = name => name.includes("mispredicted");
const FAULT_NOTES = { mismatch: "the reference disagrees", trap: "nothing handles it", spin: "it spins here" };
const faultNote = row => (row === culprit ? FAULT_NOTES[run.ending.kind] ?? "it goes wrong here" : "");

const stageTitles = run.stages.map(name => name[0].toUpperCase() + name.slice(1).replaceAll("_", " "));
const stageLetters = run.stages.map((name, index) => {
  const sharing = run.stages.filter(other => other[0] === name[0]);
  const earlier = run.stages.slice(0, index).filter(other => other[0] === name[0]);
  return name[0].toUpperCase() + (sharing.length > 1 ? earlier.length + 1 : "");
});

// Amber and red are kept for stalls and flushes.
const COLOURS = ["#b0c8f0", "#d5b8ef", "#a8e6cf", "#a9dcf0", "#cdeaa5", "#d3d7df", "#efbfe6"];
const stageColour = stage => COLOURS[stage % COLOURS.length];

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// What the user has chosen.
const view = { cycle: run.begin, row: rows[0], topRow: 0, leftCycle: run.begin, zoom: 1, showsFloats: false };

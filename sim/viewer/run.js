// The recorded run (coosca/simulate/viewer/page.py writes it), and questions about it.
"use strict";

const run = JSON.parse(document.getElementById("data").textContent);
const FATES = { r: "retired", t: "trapped", f: "flushed", i: "in flight" };
const MOST_IN_FLIGHT = 96;

// A row is an instruction. It has a span of cycles for each stage that it was in.
const rows = run.rows.map(([code, fate, detail, start, ...numbers], index) => {
  const spans = [];
  for (let n = 0; n < numbers.length; n += 3)
    spans.push({ stage: numbers[n], from: start + numbers[n + 1], to: start + numbers[n + 2] });
  const end = spans.at(-1).to;
  return { index, code: run.codes[code], fate: FATES[fate], detail, start, end, spans };
});

const forwardsByCycle = new Map();
for (const [cycle, producer, fromStage, consumer, toStage, register] of run.forwards) {
  const forward = { cycle, producer, fromStage, consumer, toStage, register };
  forwardsByCycle.set(cycle, [...(forwardsByCycle.get(cycle) ?? []), forward]);
  (rows[consumer].forwards ??= []).push(forward);
}

const writesByRegister = run.registers.map(() => []);
for (const row of rows)
  if (row.fate === "retired" && row.code.rd) writesByRegister[row.code.rd].push(row);

// How many of the sorted `items` pass `test`.
function countWhile(items, test) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

function rowsAt(cycle) {
  const started = countWhile(rows, row => row.start <= cycle);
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

// The oldest instruction's redirect wins.
function redirectAt(cycle) {
  const redirects = eventsAt(cycle, "redirect");
  return run.stages.map(name => redirects.find(e => e.stage === name)).findLast(Boolean);
}

// Each stall that began with this instruction, and how many cycles it lasted.
function ownStalls(row) {
  if (row.stalls) return row.stalls;
  row.stalls = new Map();
  for (const { stage, from, to } of row.spans)
    for (let cycle = from; cycle < to - 1; cycle++) {
      const stall = stallAt(cycle, stage);
      if (stall?.stage === run.stages[stage])
        row.stalls.set(stall.name, (row.stalls.get(stall.name) ?? 0) + 1);
    }
  return row.stalls;
}

function registerAt(number, cycle) {
  const writes = writesByRegister[number];
  const last = writes[countWhile(writes, row => row.end - 1 <= cycle) - 1];
  return { value: last?.detail ?? run.registers[number], written: last?.end - 1 === cycle };
}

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
const view = { cycle: run.begin, row: rows[0], topRow: 0, leftCycle: run.begin, zoom: 1 };

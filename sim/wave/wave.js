// Draws a wave: a row for each signal, over the cycles around the chosen one.

import { changeAt, readVcd } from "./vcd.js";

const TICKS = 10; // In every wave of coosca's, a cycle is ten units of time.
const MOST_ROWS = 300, LETTER = 6.7, TOP = 4, BOTTOM = 20, MIDDLE = 12;
const element = (id) => document.getElementById(id);
const box = element("wave"), field = element("cycle");
let wave, first, last, cycle, left, pixels = innerWidth > 800 ? 132 : 48;

function make(tag, text, attributes = {}) {
  const space = ["div", "span"].includes(tag) ? "1999/xhtml" : "2000/svg";
  const made = document.createElementNS(`http://www.w3.org/${space}`, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

const place = (time) => (time / TICKS - left) * pixels;

function row(name, value, shapes) {
  const made = make("div", "", { class: "signal" }), picture = make("svg", "");
  const cursor = make("rect", "", { x: place(cycle * TICKS), width: pixels, height: 24 });
  picture.append(cursor, ...shapes);
  made.append(make("span", name, { title: name }), make("span", value, { title: value }), picture);
  return made;
}

function trace(signal, width) {
  const { times, values } = signal, labels = [], end = Math.min(place((last + 1) * TICKS), width);
  let path = "";
  for (let n = Math.max(changeAt(signal, left * TICKS), 0); place(times[n]) < end; n++) {
    const from = Math.max(place(times[n]), -4), to = Math.min(place(times[n + 1] ?? Infinity), end);
    if (signal.width === 1) {
      path += `${path ? "L" : "M"}${from} ${{ 0: BOTTOM, 1: TOP }[values[n]] ?? MIDDLE}H${to}`;
      continue;
    }
    for (const edge of [TOP, BOTTOM]) {
      path += `M${from} ${MIDDLE}L${from + 2} ${edge}H${to - 2}L${to} ${MIDDLE}`;
    }
    const start = Math.max(from, 0) + 6, room = Math.floor((to - start - 3) / LETTER);
    const text = values[n].length <= room ? values[n] : `…${values[n].slice(1 - room)}`;
    if (values[n].length <= room || room > 1) labels.push(make("text", text, { x: start, y: 16 }));
  }
  return [make("path", "", { d: path }), ...labels];
}

const isOwn = (scope) => wave.ownScopes.includes(scope);

function draw() {
  const width = box.querySelector("svg")?.clientWidth ?? box.clientWidth;
  const span = Math.max(Math.floor(width / pixels), 1);
  if (!(left <= cycle && cycle < left + span)) left = Math.max(cycle - Math.floor(span * 0.7), first);
  const step = Math.ceil(60 / pixels), ruler = [];
  for (let at = Math.ceil(left / step) * step; at <= Math.min(left + span, last); at += step) {
    ruler.push(make("text", at, { x: place(at * TICKS) + 3, y: 16 }));
  }
  const words = element("filter").value.toLowerCase().trim().split(/\s+/);
  const found = wave.signals.filter(({ scope, name }) => {
    if (!element("all").checked && !isOwn(scope)) return false;
    return words.some((word) => `${scope}.${name}`.toLowerCase().includes(word));
  });
  const rows = [row("cycle", cycle, ruler)];
  found.slice(0, MOST_ROWS).forEach((signal, n) => {
    if (signal.scope !== found[n - 1]?.scope) rows.push(make("div", signal.scope, { class: "scope" }));
    // Just before the next edge, when all has settled.
    const value = signal.values[changeAt(signal, (cycle + 1) * TICKS - 1)] ?? "x";
    rows.push(row(signal.name, value, trace(signal, width)));
  });
  box.replaceChildren(...rows);
  element("shown").textContent =
    found.length > MOST_ROWS ? `These are ${MOST_ROWS} of ${found.length} signals. Find others by name.` : "";
}

function goTo(wanted) {
  field.value = cycle = Math.min(Math.max(Math.floor(wanted) || 0, first), last);
  draw();
}

function zoom(factor) {
  pixels = Math.min(Math.max(pixels * factor, 4), 400);
  left = undefined;
  draw();
}

/** Amaranth calls the second `pc` of a module `pc$15`. Most often it is the same wire. */
function withoutAliases(signals) {
  const seen = new Set();
  return signals.filter(({ scope, name, times, values }) => {
    const key = `${scope} ${name.replace(/\$\d+$/, "")} ${times} ${values}`;
    return !seen.has(key) && seen.add(key);
  });
}

function listen() {
  field.onchange = () => goTo(field.value);
  element("filter").oninput = element("all").onchange = onresize = draw;
  element("in").onclick = () => zoom(1.5);
  element("out").onclick = () => zoom(1 / 1.5);
  box.onclick = ({ clientX }) => {
    const x = clientX - box.querySelector("svg").getBoundingClientRect().left;
    if (x >= 0) goTo(left + x / pixels);
  };
  box.onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key], factor = { "+": 1.5, "-": 1 / 1.5 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(move || factor)) return;
    event.preventDefault();
    if (move) goTo(cycle + move);
    else zoom(factor);
  };
}

/** `text` is a VCD file. It opens at the cycle that the address names, or else at its own. */
export function showWave(text) {
  wave = readVcd(text);
  const noted = (word) => wave.comments.find((words) => words[0] === word)?.slice(1) ?? [];
  wave.ownScopes = noted("own");
  element("all").checked = element("all").parentNode.hidden = !wave.ownScopes.length;
  wave.signals = withoutAliases(wave.signals);
  // The student's scopes are first. A scope's signals come before those of the scopes inside it.
  wave.signals.sort(({ scope: one }, { scope: other }) => {
    return isOwn(other) - isOwn(one) || (one > other) - (one < other);
  });
  first = Math.floor(wave.first / TICKS);
  last = Math.max(Math.ceil(wave.last / TICKS) - 1, first);
  Object.assign(field, { min: first, max: last });
  goTo(location.hash.slice(1) || noted("cycle")[0]);
  zoom(1); // The rows' width is known now.
  listen();
}


// Keys, mouse and search.

const PAGE_CYCLES = 20, PLAY_MILLISECONDS = 700;
const middleStage = Math.floor(run.stages.length / 2);
let playing = null;

// Without a row, it keeps the chosen instruction while that is in the pipeline.
function show(cycle, row) {
  view.cycle = Math.min(Math.max(cycle, run.begin), run.end - 1);
  const active = rowsAt(view.cycle);
  const nearest = rows[Math.max(countWhile(rows, each => each.start <= view.cycle) - 1, 0)];
  const central = active.find(each => spanAt(each, view.cycle)?.stage <= middleStage);
  view.row = row ?? (active.includes(view.row) ? view.row : central ?? active[0] ?? nearest);
  byId("cycle").value = byId("scrubber").value = view.cycle;
  follow();
  [drawChart, drawStages, drawInstruction, drawSource, drawRegisters].forEach(draw => draw());
}

function showRow(row) {
  if (row) show(row.spans.findLast(span => span.stage <= middleStage)?.from ?? row.start, row);
}

// Goes to where the next stall or redirect begins; with Shift, the previous.
function seek(kind, direction) {
  const names = cycle => eventsAt(cycle, kind).map(event => event.name);
  for (let cycle = view.cycle + direction; cycle >= run.begin && cycle < run.end; cycle += direction) {
    const fresh = eventsAt(cycle, kind).findLast(
      // A redirect from the first stage flushes nothing.
      event => !names(cycle - 1).includes(event.name) && (kind === "stall" || event.stage !== run.stages[0]));
    if (!fresh) continue;
    const stage = run.stages.indexOf(fresh.stage);
    return show(cycle, rowsAt(cycle).find(row => spanAt(row, cycle)?.stage === stage));
  }
}

// A symbol's own name finds each call of it. Other text is sought in the instructions.
function search(text, direction) {
  const wanted = text.trim().toLowerCase();
  const tests = [
    code => code.symbol.toLowerCase() === wanted || code.pc === wanted.replace(/^0x/, ""),
    code => code.text.split(" ")[0] === wanted,
    code => code.symbol.toLowerCase().includes(wanted) || code.text.includes(wanted),
  ];
  let matches = [];
  for (const test of wanted ? tests : []) {
    const codes = new Set(run.codes.filter(test));
    if (!matches.length) matches = rows.filter(row => row.fate !== "flushed" && codes.has(row.code));
  }
  const passed = countWhile(matches, row => row.index < view.row.index + (direction > 0));
  const place = (passed - (direction < 0) + matches.length) % matches.length;
  byId("found").textContent = matches.length ? `${place + 1} of ${matches.length}` : wanted && "not found";
  showRow(matches[place]);
}

function togglePlaying() {
  const step = () => (view.cycle + 1 < run.end ? show(view.cycle + 1) : togglePlaying());
  playing = playing ? clearInterval(playing) : setInterval(step, PLAY_MILLISECONDS);
  byId("play").textContent = playing ? "Pause" : "Play";
}

function zoom(factor) {
  view.zoom = Math.min(Math.max(view.zoom * factor, 0.3), 2.5);
  show(view.cycle, view.row);
}

const KEYS = {
  ArrowRight: () => show(view.cycle + 1),
  ArrowLeft: () => show(view.cycle - 1),
  ArrowDown: () => showRow(rows[view.row.index + 1]),
  ArrowUp: () => showRow(rows[view.row.index - 1]),
  PageDown: () => show(view.cycle + PAGE_CYCLES),
  PageUp: () => show(view.cycle - PAGE_CYCLES),
  Home: () => show(run.begin),
  End: () => show(run.end),
  s: () => seek("stall", 1),
  S: () => seek("stall", -1),
  f: () => seek("redirect", 1),
  F: () => seek("redirect", -1),
  n: () => search(byId("search").value, 1),
  N: () => search(byId("search").value, -1),
  "/": () => byId("search").select(),
  " ": togglePlaying,
  "+": () => zoom(1.2),
  "=": () => zoom(1.2),
  "-": () => zoom(1 / 1.2),
};

function listen() {
  document.onkeydown = event => {
    if (event.target.matches("#search, #cycle")) {
      if (event.key === "Enter" && event.target.id === "search")
        search(event.target.value, event.shiftKey ? -1 : 1);
      if (event.key === "Escape") event.target.blur();
    } else if (event.key in KEYS && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      KEYS[event.key]();
    }
  };
  canvas.onclick = ({ offsetX, offsetY }) => {
    const row = rows[view.topRow + Math.floor((offsetY / view.zoom - HEAD) / ROW)];
    const column = Math.floor((offsetX / view.zoom - LABELS) / CELL);
    if (column < 0) showRow(row);
    else show(view.leftCycle + column, row);
  };
  canvas.onwheel = event => {
    if (event.ctrlKey) return;
    event.preventDefault();
    const distance = event.deltaY || event.deltaX;
    const steps = Math.sign(distance) * Math.ceil(Math.abs(distance) / 40);
    const moved = rows[Math.min(Math.max(view.topRow + steps, 0), rows.length - 1)];
    view.cycle += moved.start - rows[view.topRow].start;
    [view.topRow, view.leftCycle] = [moved.index, moved.start];
    show(view.cycle);
  };
  byId("back").onclick = KEYS.ArrowLeft;
  byId("forward").onclick = KEYS.ArrowRight;
  byId("play").onclick = togglePlaying;
  byId("scrubber").oninput = byId("cycle").onchange = event => show(Math.round(event.target.value));
  onresize = () => show(view.cycle, view.row);
  onhashchange = showLinked;
}

// FILE.html#1234 opens at that cycle. Otherwise the page opens at main.
function showLinked() {
  if (/^#\d+$/.test(location.hash)) show(Number(location.hash.slice(1)));
  else showRow(rows.find(row => row.code.symbol === "main" && row.fate !== "flushed") ?? rows[0]);
}

function start() {
  const retired = rows.filter(row => row.fate === "retired").length, cycles = run.end - run.begin;
  document.title = byId("title").textContent = `${run.program} on ${run.design}`;
  byId("message").textContent = run.message;
  byId("totals").textContent =
    `${plural(retired, "instruction")} in ${plural(cycles, "cycle")}, IPC ${(retired / cycles).toFixed(2)}`;
  for (const id of ["scrubber", "cycle"]) Object.assign(byId(id), { min: run.begin, max: run.end - 1 });
  const names = new Set(run.codes.map(code => code.symbol.split("+")[0]).filter(Boolean));
  byId("symbols").append(...[...names].sort().map(name => new Option(name)));
  if (!rows.length) return byId("stages").append("No instruction is in the pipeline in these cycles.");
  listen();
  showLinked();
}

start();

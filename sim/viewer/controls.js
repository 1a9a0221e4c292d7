
// Keys, mouse and the address bar.

const PAGE_CYCLES = 20, PLAY_MILLISECONDS = 700, LINK_MILLISECONDS = 350;
const middleStage = Math.floor(run.stages.length / 2);
let playing = null;

// Without a row, it keeps the chosen instruction while that is in the pipeline.
function show(cycle, row, { still = false } = {}) {
  view.cycle = Math.min(Math.max(cycle, run.begin), run.end - 1);
  const active = rowsAt(view.cycle), nearest = rows[Math.max(startedBy(view.cycle) - 1, 0)];
  const central = active.find(each => spanAt(each, view.cycle)?.stage <= middleStage);
  view.row = row ?? (active.includes(view.row) ? view.row : central ?? active[0] ?? nearest);
  draw({ still });
  keepLink();
}

// The chart comes last, since the other parts decide its size.
function draw({ still = false } = {}) {
  byId("cycle").value = byId("scrubber").value = view.cycle;
  [drawStages, drawInstruction, drawRegisters, drawSource].forEach(part => part());
  if (!still) follow();
  drawChart();
}

function showRow(row) {
  if (row) show(row.spans.findLast(span => span.stage <= middleStage)?.from ?? row.start, row);
}

function showCulprit() {
  if (culprit) show(culprit.end - 1, culprit);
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

function togglePlaying() {
  const step = () => (view.cycle + 1 < run.end ? show(view.cycle + 1) : togglePlaying());
  playing = playing ? clearInterval(playing) : setInterval(step, PLAY_MILLISECONDS);
  byId("play").textContent = playing ? "Pause" : "Play";
}

function zoom(factor) {
  view.zoom = Math.min(Math.max(view.zoom * factor, 0.3), 2.5);
  draw();
}

function foldReport() {
  if (byId("fold").hidden) return;
  byId("report").hidden = !byId("report").hidden;
  byId("fold").textContent = byId("report").hidden ? "Show the report" : "Hide the report";
}

// In a small window the registers are out of sight. This goes there, and back.
function toggleRegisters() {
  const isInSight = byId("registers").getBoundingClientRect().bottom <= innerHeight;
  if (isInSight) scrollTo(0, 0);
  else byId("registers").scrollIntoView(false);
}

function switchBank() {
  view.showsFloats = run.floatBits > 0 && !view.showsFloats;
  drawRegisters();
}

// A letter is given the direction: backwards with Shift, whatever Caps Lock says.
const KEYS = {
  arrowright: () => show(view.cycle + 1),
  arrowleft: () => show(view.cycle - 1),
  arrowdown: () => showRow(rows[view.row.index + 1]),
  arrowup: () => showRow(rows[view.row.index - 1]),
  pagedown: () => show(view.cycle + PAGE_CYCLES),
  pageup: () => show(view.cycle - PAGE_CYCLES),
  home: () => show(run.begin),
  end: () => show(run.end),
  s: direction => seek("stall", direction),
  f: direction => seek("redirect", direction),
  n: direction => search(byId("search").value, direction),
  e: showCulprit,
  r: toggleRegisters,
  b: switchBank,
  "/": () => [byId("search").focus(), byId("search").select()],
  " ": togglePlaying,
  "+": () => zoom(1.2),
  "=": () => zoom(1.2),
  "-": () => zoom(1 / 1.2),
};

function onKey(event) {
  const { target } = event, key = event.key.toLowerCase(), direction = event.shiftKey ? -1 : 1;
  if (target.matches("#search, #cycle")) {
    // The box gives the keys back once it has done its work.
    const isDone = key === "enter" && !event.isComposing && (target.id === "cycle" || search(target.value, direction));
    if (isDone || key === "escape") {
      event.preventDefault();
      target.blur();
    }
  } else if (target.id === "report" && /^(arrow(up|down)|page)/.test(key)) {
    // These scroll the report while it has the focus.
  } else if (key === "enter" && target === document.body) {
    KEYS.n(direction);
  } else if (Object.hasOwn(KEYS, key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    KEYS[key](direction);
  }
}

function listen() {
  document.onkeydown = onKey;
  canvas.onclick = ({ offsetX, offsetY }) => {
    const line = Math.floor((offsetY / view.zoom - HEAD) / ROW);
    const column = Math.floor((offsetX / view.zoom - labelsWidth()) / CELL);
    const row = line < 0 ? undefined : rows[view.topRow + line];
    if (column < 0) showRow(row);
    else show(view.leftCycle + column, row, { still: true });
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
  byId("back").onclick = KEYS.arrowleft;
  byId("forward").onclick = KEYS.arrowright;
  byId("play").onclick = togglePlaying;
  byId("scrubber").oninput = byId("cycle").onchange = event => show(Math.round(event.target.value));
  Object.assign(byId("bank"), { onclick: switchBank, hidden: !run.floatBits });
  byId("fold").onclick = foldReport;
  byId("culprit").onclick = showCulprit;
  new ResizeObserver(() => draw()).observe(canvas);
  onhashchange = showLinked;
}

// The address ends in #CYCLE:ROW. Browsers limit how often a page may change it.
let linkTimer = null, isLinkStale = false, isOpening = true;
function keepLink() {
  isLinkStale = linkTimer !== null;
  if (isLinkStale || isOpening) return;
  linkTimer = setTimeout(() => {
    linkTimer = null;
    if (isLinkStale) keepLink();
  }, LINK_MILLISECONDS);
  // A page in a sandboxed frame has no address of its own to change.
  if (location.protocol !== "about:") history.replaceState(null, "", `#${view.cycle}:${view.row.index}`);
}

// With no cycle in its address, the page opens where the run went wrong, or else at main.
function showLinked() {
  const [, cycle, index] = location.hash.match(/^#(\d+)(?::(\d+))?$/)?.map(Number) ?? [];
  const row = rows[index];
  // The page may have been written again since, with other rows.
  const isNear = row && row.start - PAGE_CYCLES <= cycle && cycle < row.end + PAGE_CYCLES;
  if (cycle !== undefined) show(cycle, isNear ? row : undefined);
  else if (culprit) showCulprit();
  else showRow(rows.find(each => each.code.symbol === "main" && each.fate !== "flushed") ?? rows[0]);
}

function start() {
  const retired = rows.filter(row => row.fate === "retired").length, cycles = run.end - run.begin;
  document.title = byId("title").textContent = `${run.program} on ${run.design}`;
  drawEnding();
  byId("totals").textContent =
    `${plural(retired, "instruction")} in ${plural(cycles, "cycle")}, IPC ${(retired / cycles).toFixed(2)}`;
  for (const id of ["scrubber", "cycle"]) Object.assign(byId(id), { min: run.begin, max: run.end - 1 });
  const names = new Set(run.codes.map(code => code.symbol.split("+")[0]).filter(Boolean));
  byId("symbols").append(...[...names].sort().map(name => new Option(name)));
  if (!rows.length) return byId("stages").append("No instruction is in the pipeline in these cycles.");
  listen();
  showLinked();
  isOpening = false;
}

start();

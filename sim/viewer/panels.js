
// The stages in the chosen cycle, and the panels at the side. Text is never parsed as HTML.

const byId = id => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function drawStages() {
  const cycle = view.cycle, active = rowsAt(cycle), redirect = redirectAt(cycle);
  const cards = run.stages.map((name, stage) => {
    const here = active.filter(each => spanAt(each, cycle)?.stage === stage);
    const row = here.find(each => !each.lane) ?? here[0], beside = here.find(each => each !== row);
    const stall = row && stallAt(cycle, stage);
    let state = row ? "" : "empty", note = row ? row.code.symbol || row.code.pc : "";
    if (row?.fate === "flushed" && row.detail === cycle) {
      [state, note] = ["flushed", "flushed"];
    } else if (stall && spanAt(row, cycle).to > cycle + 1) {
      const own = ownStallAt(row, cycle);
      [state, note] = ["stalled", own?.waits.length ? stallText(own) : own ? `stall: ${own.name}` : "waiting"];
    }
    if (redirect?.stage === name) [state, note] = [`${state} redirecting`, redirect.name];
    if (row && row === culprit) state += " culprit";
    const card = element("div", `stage ${state}`,
      element("div", "name", stageTitles[stage]),
      element("div", "text", row?.code.text ?? "bubble"),
      ...(run.widths.at(-1) > 1 ? [secondLane(beside, stage, cycle)] : []),
      element("div", "note", note));
    card.title = `${row?.code.text ?? ""}\n${note}`;
    card.style.setProperty("--colour", stageColour(stage));
    if (row) card.onclick = () => show(cycle, row);
    return card;
  });
  byId("stages").replaceChildren(...cards);
  drawBypasses(cards);
}

function secondLane(row, stage, cycle) {
  const isLost = row?.fate === "flushed" && row.detail === cycle;
  const text = row?.code.text ?? (run.widths[stage] > 1 ? "bubble" : "\u00a0");
  const line = element("div", `beside ${isLost ? "lost" : row ? "" : "unused"}`, text);
  if (row) line.onclick = event => { event.stopPropagation(); show(cycle, row); };
  return line;
}

function drawBypasses(cards) {
  const shape = (tag, attributes, text = "") => {
    const made = document.createElementNS(byId("bypasses").namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.textContent = text;
    return made;
  };
  const forwards = rowsAt(view.cycle).flatMap(row => row.forwards);
  const shapes = forwards.filter(forward => forward.cycle === view.cycle).flatMap((forward, n) => {
    const source = cards.at(forward.fromStage), target = cards[forward.toStage];
    const from = source.offsetLeft + source.offsetWidth * (0.7 + n / 10);
    const to = target.offsetLeft + target.offsetWidth * (0.85 - n / 5);
    const base = source.offsetTop, top = base - 16 - 15 * (n % 2);
    return [
      shape("path", { d: `M${from},${base}V${top}H${to}V${base - 6}` }),
      shape("polygon", { points: `${to - 6},${base - 9} ${to + 6},${base - 9} ${to},${base}` }),
      shape("text", { x: (from + to) / 2, y: top + 5 }, forward.register),
    ];
  });
  byId("bypasses").replaceChildren(...shapes);
}

function drawInstruction() {
  const row = view.row, code = row.code, line = (kind, text) => element("div", kind, text);
  const { stalls, redirects } = historyOf(row), [shorthand] = shorthands(code.text);
  const lines = [
    element("div", "text", code.text, element("span", "", shorthand ? `  (${shorthand})` : "")),
    line("", [`0x${code.pc}`, code.symbol, code.brick && `brick ${code.brick}`, row.lane && "second lane"].filter(Boolean).join(" · ")),
  ];
  if (row.fate === "flushed") lines.push(line("flush", `flushed: ${flushReason(row.detail)}`));
  if (row.fate === "trapped") lines.push(line("flush", `trap: ${row.detail}`));
  for (const name of row.fate === "retired" ? code.writes.filter(Boolean) : []) {
    const value = writesByRegister.has(name) ? ` = 0x${valueWritten(row, name)}` : "";
    lines.push(line("", `writes ${name}${value}${isFloat(name) ? ` (${floatText(valueWritten(row, name))})` : ""}`));
  }
  if (row === culprit) lines.push(line("flush", faultNote(row)));
  for (const name of row.fate === "trapped" ? [] : redirects)
    lines.push(isMisprediction(name) ? line("flush", `${name}, so the fetch starts again`) : line("", `redirects: ${name}`));
  for (const stall of stalls)
    lines.push(line("stall", `stalls for ${plural(stall.cycles, "cycle")}, ${stallText(stall, writer => writer.code.text)}`));
  for (const { register, fromStage } of row.forwards)
    lines.push(line("forward", `${register} is forwarded from ${stageTitles[fromStage] ?? "the scoreboard"}`));
  byId("instruction").replaceChildren(...lines);
}

function drawSource() {
  const { file, line } = view.row.code, text = run.sources[file] ?? {}, lines = [];
  for (let n = line - 3; n <= line + 3; n++)
    if (n in text) lines.push(element("div", n === line ? "here" : "", `${`${n}`.padStart(4)}  ${text[n]}`));
  byId("file").textContent = file ? `${file.split("/").pop()}:${line}` : "";
  byId("source").replaceChildren(...(lines.length ? lines : ["No source for this instruction."]));
  const here = byId("source").querySelector(".here");
  if (here) byId("source").scrollTop = here.offsetTop - (byId("source").clientHeight - here.offsetHeight) / 2;
}

function drawRegisters() {
  const cell = (name, { value, written }) => element("div", written ? "written" : "", element("b", "", name), value);
  const first = view.showsFloats ? F0 : 0;
  const cells = run.registerNames.slice(first, first + F0).map((name, index) => {
    const { value, written } = registerAt(first + index, view.cycle);
    const shown = cell(name, { value: view.showsFloats ? floatText(value, 10) : value, written });
    return Object.assign(shown, { title: `0x${value}` });
  });
  if (view.showsFloats) cells.push(Object.assign(cell("fcsr", fcsrAt(view.cycle)), { id: "fcsr" }));
  byId("registers").replaceChildren(...cells);
  byId("base").textContent = view.showsFloats ? "" : ", in hex";
  byId("bank").textContent = view.showsFloats ? "Show x (b)" : "Show f (b)";
}

// The report's first line is always in sight, and the rest folds away.
function drawEnding() {
  if (!run.ending) return;
  const [headline, ...rest] = run.ending.text.split("\n");
  const paragraphs = rest.join("\n").split(/\n\n+/).map(text => text.replace(/^\n+/, "")).filter(Boolean);
  Object.assign(byId("ending"), { hidden: false, className: run.ending.isFault ? "fault" : "" });
  byId("headline").textContent = headline;
  byId("report").append(...paragraphs.map(text => element("pre", "", text)));
  byId("report").hidden = byId("fold").hidden = !paragraphs.length;
  byId("culprit").hidden = !culprit;
}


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
    const row = active.find(each => spanAt(each, cycle)?.stage === stage);
    const stall = row && stallAt(cycle, stage);
    let state = row ? "" : "empty", note = row ? row.code.symbol || row.code.pc : "";
    if (row?.fate === "flushed" && row.detail === cycle) {
      [state, note] = ["flushed", "flushed"];
    } else if (stall && spanAt(row, cycle).to > cycle + 1) {
      [state, note] = ["stalled", stall.stage === name ? `stall: ${stall.name}` : "waiting"];
    }
    if (redirect?.stage === name) [state, note] = [`${state} redirecting`, redirect.name];
    const card = element("div", `stage ${state}`,
      element("div", "name", stageTitles[stage]),
      element("div", "text", row?.code.text ?? "bubble"),
      element("div", "note", note));
    card.title = `${row?.code.text ?? ""}\n${note}`;
    card.style.setProperty("--colour", stageColour(stage));
    if (row) card.onclick = () => show(cycle, row);
    return card;
  });
  byId("stages").replaceChildren(...cards);
  drawBypasses(cards);
}

function drawBypasses(cards) {
  const shape = (tag, attributes, text = "") => {
    const made = document.createElementNS(byId("bypasses").namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.textContent = text;
    return made;
  };
  const shapes = (forwardsByCycle.get(view.cycle) ?? []).flatMap((forward, n) => {
    const source = cards[forward.fromStage], target = cards[forward.toStage];
    const from = source.offsetLeft + source.offsetWidth * (0.7 + n / 10);
    const to = target.offsetLeft + target.offsetWidth * (0.85 - n / 5);
    const base = source.offsetTop, top = base - 16 - 15 * (n % 2);
    const name = run.registerNames[forward.register];
    return [
      shape("path", { d: `M${from},${base}V${top}H${to}V${base - 6}` }),
      shape("polygon", { points: `${to - 6},${base - 9} ${to + 6},${base - 9} ${to},${base}` }),
      shape("text", { x: (from + to) / 2, y: top + 5 }, name),
    ];
  });
  byId("bypasses").replaceChildren(...shapes);
}

function drawInstruction() {
  const row = view.row, code = row.code, line = (kind, text) => element("div", kind, text);
  const lines = [
    line("text", code.text),
    line("", [`0x${code.pc}`, code.symbol, code.brick && `brick ${code.brick}`].filter(Boolean).join(" · ")),
  ];
  if (row.fate === "flushed") lines.push(line("flush", `flushed: ${redirectAt(row.detail)?.name}`));
  if (row.fate === "trapped") lines.push(line("flush", `trap: ${row.detail}`));
  if (row.fate === "retired" && code.rd)
    lines.push(line("", `writes ${run.registerNames[code.rd]} = 0x${row.detail}`));
  for (const [name, cycles] of ownStalls(row))
    lines.push(line("stall", `stalls for ${plural(cycles, "cycle")}: ${name}`));
  for (const { register, fromStage } of row.forwards ?? [])
    lines.push(line("forward", `${run.registerNames[register]} is forwarded from ${stageTitles[fromStage]}`));
  byId("instruction").replaceChildren(...lines);
}

function drawSource() {
  const { file, line } = view.row.code, text = run.sources[file] ?? {}, lines = [];
  for (let n = line - 3; n <= line + 3; n++)
    if (n in text) lines.push(element("div", n === line ? "here" : "", `${`${n}`.padStart(4)}  ${text[n]}`));
  byId("file").textContent = file ? `${file.split("/").pop()}:${line}` : "";
  byId("source").replaceChildren(...(lines.length ? lines : ["No source for this instruction."]));
}

function drawRegisters() {
  byId("registers").replaceChildren(...run.registerNames.map((name, number) => {
    const { value, written } = registerAt(number, view.cycle);
    return element("div", written ? "written" : "", element("b", "", name), value);
  }));
}


// Finding a symbol, an address or an instruction.

// The assembler's pseudo-instructions (RISC-V Assembly Programmer's Manual), the likeliest first.
const SHORTHANDS = [
  ["addi zero, zero, 0", "nop"],
  ["(?:addiw?) (\\w+), zero, (.+)", "li $1, $2"],
  ["addi (\\w+), (\\w+), 0", "mv $1, $2"],
  ["add (\\w+), zero, (\\w+)", "mv $1, $2"],
  ["xori (\\w+), (\\w+), -1", "not $1, $2"],
  ["sub(w?) (\\w+), zero, (\\w+)", "neg$1 $2, $3"],
  ["addiw (\\w+), (\\w+), 0", "sext.w $1, $2"],
  ["andi (\\w+), (\\w+), 255", "zext.b $1, $2"],
  ["sltiu (\\w+), (\\w+), 1", "seqz $1, $2"],
  ["sltu (\\w+), zero, (\\w+)", "snez $1, $2"],
  ["slt (\\w+), (\\w+), zero", "sltz $1, $2"],
  ["slt (\\w+), zero, (\\w+)", "sgtz $1, $2"],
  ["b(eq|ne|lt|ge) (\\w+), zero, (.+)", "b$1z $2, $3"],
  ["bge zero, (.+)", "blez $1"],
  ["blt zero, (.+)", "bgtz $1"],
  ["jalr zero, 0\\(ra\\)", "ret"],
  ["jalr zero, 0\\((\\w+)\\)", "jr $1"],
  ["jal zero, (.+)", "j $1"],
  ["jal ra, (.+)", "call $1"],
  ["fsgnj\\.(.) (\\w+), (\\w+), \\3", "fmv.$1 $2, $3"],
  ["fsgnjn\\.(.) (\\w+), (\\w+), \\3", "fneg.$1 $2, $3"],
  ["fsgnjx\\.(.) (\\w+), (\\w+), \\3", "fabs.$1 $2, $3"],
  ["csrrs (\\w+), (\\w+), zero", "csrr $1, $2"],
  ["csrr([wsc]i?) zero, (.+)", "csr$1 $2"],
  ["csrrs (\\w+), (cycle|time|instret), zero", "rd$2 $1"],
];
// These are found, but not shown: the instruction may as well have been written in another way.
const LOOSE_SHORTHANDS = [
  ["blt(u?) (\\w+), (\\w+), (.+)", "bgt$1 $3, $2, $4"],
  ["bge(u?) (\\w+), (\\w+), (.+)", "ble$1 $3, $2, $4"],
  ["jalr ra, .+", "call"],
  ["auipc ((?!ra)\\w+), .+", "la $1"],
  ["lui (\\w+), .+", "li $1"],
];

function shorthands(text, table = SHORTHANDS) {
  return table.flatMap(([long, short]) => {
    const pattern = new RegExp(`^${long}$`);
    return pattern.test(text) ? [text.replace(pattern, short)] : [];
  });
}

// One spelling for `ADD x10,x11` and `add a0, a1`.
function tidy(text) {
  return text.trim().toLowerCase().split(/[\s,]+/).join(" ")
    .replace(/\b([xf])([12]?\d|3[01])\b/g, (name, bank, n) => run.registerNames[+n + (bank === "f") * F0] ?? name);
}

// It may be padded with zeros, as in a trace, or come with the rest of a trace's line.
function addressIn(text) {
  const digits = text.replaceAll("_", "").match(/^(?:core \d+: \d )?(?:0x)?([0-9a-f]+):?(?: \(0x.*)?$/)?.[1];
  return digits?.replace(/^0+(?=.)/, "");
}

let spellings = null;

// A symbol's own name finds each call of it. Other text is sought in the instructions.
function rowsMatching(text) {
  spellings ??= new Map(run.codes.map(code =>
    [code, [code.text, ...shorthands(code.text), ...shorthands(code.text, LOOSE_SHORTHANDS)].map(tidy)]));
  const name = text.trim().toLowerCase(), wanted = tidy(text), address = addressIn(wanted);
  const tests = [
    code => code.symbol.toLowerCase() === name || code.pc === address,
    code => spellings.get(code).some(each => `${each} `.startsWith(`${wanted} `)),
    code => code.symbol.toLowerCase().includes(name) || spellings.get(code).some(each => each.includes(wanted)),
  ];
  for (const test of name ? tests : []) {
    const codes = new Set(run.codes.filter(test));
    const matches = codes.size ? rows.filter(row => row.fate !== "flushed" && codes.has(row.code)) : [];
    if (matches.length) return matches;
  }
  return [];
}

// Gives whether there is a match.
function search(text, direction) {
  const matches = rowsMatching(text);
  const passed = countWhile(matches.length, n => matches[n].index < view.row.index + (direction > 0));
  const place = (passed - (direction < 0) + matches.length) % matches.length;
  byId("found").textContent = matches.length ? `${place + 1} of ${matches.length}` : text.trim() && "not found";
  showRow(matches[place]);
  return matches.length > 0;
}


// What the registers hold in a cycle. The f registers follow the 32 integer ones.

const F0 = 32;
const ROUNDING_MODES = ["RNE", "RTZ", "RDN", "RUP", "RMM"], FLAGS = ["NX", "UF", "OF", "DZ", "NV"];

const writesByRegister = new Map(run.registerNames.map(name => [name, []]));
for (const row of rows)
  if (row.fate === "retired") for (const name of row.code.writes) writesByRegister.get(name)?.push(row);

const valueWritten = (row, name) => row.detail.split(" ")[row.code.writes.indexOf(name)];

function registerAt(number, cycle) {
  const name = run.registerNames[number], writes = writesByRegister.get(name);
  const last = writes[countWhile(writes.length, n => writes[n].end - 1 <= cycle) - 1];
  return { value: last ? valueWritten(last, name) : run.registers[number], written: last?.end - 1 === cycle };
}

const isFloat = name => run.registerNames.indexOf(name) >= F0;

// With a point, so that it does not look like hex, and at most `digits` digits. A single ends in "f", as in C.
function floatText(hex, digits = 17) {
  const bytes = new DataView(new ArrayBuffer(8));
  bytes.setBigUint64(0, BigInt(`0x${hex}`));
  const isSingle = run.floatBits === 32 || bytes.getUint32(0) === 0xffffffff;
  const number = isSingle ? bytes.getFloat32(4) : bytes.getFloat64(0);
  if (!Number.isFinite(number)) return `${number}`;
  const rounded = Number(number.toPrecision(isSingle ? Math.min(digits, 9) : digits));
  const isFar = rounded && (Math.abs(rounded) >= 1e9 || Math.abs(rounded) < 1e-3);
  const text = Object.is(number, -0) ? "-0" : isFar ? rounded.toExponential() : `${rounded}`;
  return `${text}${/[.e]/.test(text) ? "" : ".0"}${isSingle ? "f" : ""}`;
}

function fcsrAt(cycle) {
  const [since, value] = run.fcsr[countWhile(run.fcsr.length, n => run.fcsr[n][0] <= cycle) - 1];
  const flags = FLAGS.filter((_, bit) => value >> bit & 1).join(" ") || "no flags";
  return { value: `0x${value.toString(16)} (${ROUNDING_MODES[value >> 5] ?? "no legal mode"}, ${flags})`, written: since === cycle };
}

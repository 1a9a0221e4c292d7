// Reads a value change dump (IEEE 1364, section 18). A student's code may have written it, so all
// that comes out is text and numbers.

/** Gives the signals, each with `scope`, `name`, `width`, `times` and `values`, the times of
 * the first and last change, and the words of each comment. */
export function readVcd(text) {
  const words = text.split(/\s+/), signals = [], traces = new Map(), scopes = [], comments = [];
  let at = 0, now = 0, first;
  const upToEnd = () => {
    const end = words.indexOf("$end", at), start = at;
    at = end < 0 ? words.length : end + 1;
    return words.slice(start, at - 1);
  };
  const change = (code, bits) => {
    const trace = traces.get(code);
    if (!trace) return;
    if (trace.times.at(-1) === now) trace.times.pop(), trace.values.pop();
    const value = /^[01]+$/.test(bits) ? BigInt(`0b${bits}`).toString(16) : "x";
    if (trace.values.at(-1) !== value) trace.times.push(now), trace.values.push(value);
  };
  while (at < words.length) {
    const word = words[at++];
    if (word === "$scope") scopes.push(upToEnd()[1]);
    else if (word === "$upscope") scopes.pop();
    else if (word === "$var") {
      const [, width, code, name = ""] = upToEnd();
      if (!traces.has(code)) traces.set(code, { times: [], values: [] });
      signals.push({ scope: scopes.join("."), name, width: Number(width), ...traces.get(code) });
    } else if (word === "$comment") comments.push(upToEnd());
    else if (/^\$(date|version|timescale)$/.test(word)) upToEnd();
    else if (word[0] === "#") {
      now = Number(word.slice(1));
      first ??= now;
    } else if (/^[bBrR]/.test(word)) change(words[at++], word.slice(1));
    else if (/^[01xXzZ]/.test(word)) change(word.slice(1), word[0]);
  }
  return { signals, comments, first: first ?? 0, last: now };
}

/** The index of the last change at or before `time`, or -1. */
export function changeAt({ times }, time) {
  let low = -1, high = times.length;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle;
    else high = middle;
  }
  return low;
}

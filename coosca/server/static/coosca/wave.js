// Fetches a job's wave, and shows it.

import { showWave } from "../wave/wave.js";
import { ask, complain, explain } from "./page.js";

try {
  showWave(await (await ask(document.getElementById("source").href)).text());
} catch (error) {
  complain(explain(error));
}

// The lab's page: its panels, and the editor with a tab for each file.

import { complain, hooks, refresh } from "./page.js";
import { Saver } from "./saving.js";

const MODES = { py: "python", c: "c_cpp", h: "c_cpp", md: "markdown" };
for (const suffix of ["v", "sv", "vh", "svh"]) MODES[suffix] = "verilog";
const ASSEMBLY = /\.(s|inc)$/i;
const element = (id) => document.getElementById(id);
const files = JSON.parse(element("first-files").textContent);
const phone = matchMedia("(max-width: 800px)"), dark = matchMedia("(prefers-color-scheme: dark)");

/** A row of tabs that the arrow keys move along. Gives a function that chooses one. */
function tabs(row, onChoice) {
  const choose = (chosen) => {
    for (const tab of row.children) {
      tab.ariaSelected = tab === chosen;
      tab.tabIndex = tab === chosen ? 0 : -1;
    }
    onChoice(chosen);
  };
  row.onclick = ({ target }) => target !== row && choose(target);
  row.onkeydown = ({ key, target }) => {
    const shown = [...row.children].filter((tab) => tab.offsetParent);
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const next = step && shown.at((shown.indexOf(target) + step) % shown.length);
    if (next) next.focus(), choose(next);
  };
  return choose;
}

// Ace has no mode for RISC-V, and its modes for other machines take `#` for a number.
function assemblyMode() {
  const { Mode } = ace.require("ace/mode/text");
  const { TextHighlightRules } = ace.require("ace/mode/text_highlight_rules");
  const start = [
    { token: "comment", regex: /(#(?!\s*(include|define|if|endif|else))|\/\/).*$/ },
    { token: "comment", regex: /\/\*/, next: "comment" },
    { token: "string", regex: /"(\\.|[^"])*"/ },
    { token: "entity.name.function", regex: /[\w.]+:/ },
    { token: "keyword", regex: /^\s*[#.]?[a-z][\w.]*(?![\w.]*:)/ },
    { token: "variable.language", regex: /\b([xats]\d+|zero|ra|sp|gp|tp|fp)\b/ },
    { token: "constant.numeric", regex: /\b(0x[\da-fA-F]+|\d+)\b/ },
  ];
  const comment = [{ token: "comment", regex: /\*\//, next: "start" }, { defaultToken: "comment" }];
  class Rules extends TextHighlightRules {
    $rules = { start, comment };
  }
  return Object.assign(new Mode(), { HighlightRules: Rules, lineCommentStart: "#" });
}

function startEditor() {
  const editor = ace.edit("editor", {
    fontSize: phone.matches ? 12 : 14,
    showPrintMargin: false,
    enableKeyboardAccessibility: true,
    textInputAriaLabel: "Code",
  });
  const paint = () => editor.setTheme(`ace/theme/${dark.matches ? "one_dark" : "chrome"}`);
  (dark.onchange = paint)();
  for (const file of files) {
    const mode = MODES[file.name.split(".").pop()] ?? "text";
    file.session = ace.createEditSession(file.text);
    file.session.setOptions({ useWorker: false, newLineMode: "unix" });
    file.session.setMode(ASSEMBLY.test(file.name) ? assemblyMode() : `ace/mode/${mode}`);
    file.session.setUseWrapMode(phone.matches || mode === "markdown");
    file.text = file.session.getValue();
    file.tab = Object.assign(document.createElement("button"), { role: "tab" });
    file.tab.textContent = file.name;
    element("names").append(file.tab);
  }
  return editor;
}

const editor = startEditor();
const chooseFile = tabs(element("names"), (tab) => {
  editor.setSession(files.find((file) => file.tab === tab).session);
});
const choosePanel = tabs(element("panels"), (tab) => {
  const name = (element("desk").dataset.panel = tab.getAttribute("aria-controls"));
  for (const panel of document.querySelectorAll(".panel")) panel.hidden = panel.id !== name;
  for (const part of element(name).querySelectorAll("[data-from]")) {
    if (!(part.html && "once" in part.dataset)) refresh(part);
  }
  history.replaceState(null, "", `#show=${name}`);
  editor.resize();
});

const saver = new Saver(element("code").dataset.save, files, {
  onState(text, isTrouble = false) {
    element("saved").textContent = text;
    element("saved").classList.toggle("unsaved", isTrouble);
  },
  onConflict(file) {
    element("conflict").hidden = !file;
    element("conflict").firstElementChild.textContent = file?.conflict.error;
    element("keep-mine").onclick = () => saver.settle(file, true).then(() => editor.focus());
    element("take-theirs").onclick = () => saver.settle(file, false).then(() => editor.focus());
  },
});

hooks.beforeSubmit = async () => {
  if (!(await saver.flush())) {
    complain(`That must wait until your files are saved. ${saver.problem}`);
    return false;
  }
  const revisions = Object.fromEntries(files.map((file) => [file.name, file.revision]));
  element("hand-in").elements.revisions.value = JSON.stringify(revisions);
  return true;
};
element("check-result").addEventListener("asked", () => choosePanel(element("tab-results")));

document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || !["Enter", "s"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "s") saver.flush();
  else element("check").requestSubmit();
});
document.addEventListener("visibilitychange", () => saver.flush());
addEventListener("beforeunload", (event) => {
  if (saver.unsaved.length) saver.flush(), event.preventDefault();
});
phone.onchange = () => element("desk").dataset.panel === "code" && choosePanel(element("tab-handout"));

const asked = decodeURIComponent(location.hash.slice(1));
const opened = files.find((file) => `file=${file.name}` === asked);
const panel = element(`tab-${opened ? "code" : asked.replace("show=", "")}`);
if (files.length) chooseFile((opened ?? files[0]).tab);
else editor.setReadOnly(true);
choosePanel(panel?.offsetParent ? panel : element("tab-handout"));

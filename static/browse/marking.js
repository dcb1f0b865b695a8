// For editors: marking several rows, which organising.js then moves or bins together.
window.Marks = (() => {
  // Documents can be marked in any pane, so that those of a topic can be filed together.
  const ROW = "#pane-manual .row:is(.folder, .dossier), .pane .row.document";
  const MOST = 1000;
  const bar = document.querySelector("#marks");
  const keys = new Set();
  let mode = ""; // "marking": a plain click marks; "placing": it selects where the marked rows go
  let anchor = null; // where a range starts

  const canMark = (row) => row.matches(ROW) && /^[dfc]\d/.test(row.dataset.key);
  const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
  const nameOf = (row) => row.querySelector(".label").textContent;
  const count = () => keys.size.toLocaleString(document.documentElement.lang);
  const selectedPlace = () => document.querySelector("#pane-manual .row[aria-selected]") ?? document.querySelector("#pane-manual");

  function show() {
    if (bar.hidden && !keys.size && !mode) return;
    for (const row of [...document.querySelectorAll(ROW)].filter(canMark)) {
      row.ariaDescription = row.classList.toggle("marked", keys.has(row.dataset.key)) ? bar.dataset.marked : null;
    }
    for (const button of document.querySelectorAll("[data-marking]")) button.ariaPressed = String(mode === "marking");
    const stage = keys.size ? (mode === "placing" ? mode : "some") : "none";
    const target = stage === "placing" && Organising.nameOfTarget(Organising.targetAt(selectedPlace(), [...keys]));
    for (const part of bar.querySelectorAll("[data-when]")) {
      part.hidden = !part.dataset.when.includes(stage);
      if (part.dataset.text && !part.hidden) part.textContent = fill(part.dataset.text, { count: count(), target });
    }
    bar.hidden = !keys.size && mode !== "marking";
  }

  function setMode(wanted) {
    mode = wanted;
    if (!mode) keys.clear();
    show();
  }

  function mark(rows, wanted) {
    for (const row of rows.filter(canMark)) {
      if (!wanted) keys.delete(row.dataset.key);
      else if (keys.size < MOST) keys.add(row.dataset.key);
      else showFailure(bar.dataset.full);
    }
    if (!keys.size && mode === "placing") mode = "";
    show();
  }

  function toggle(row) {
    anchor = row;
    mark([row], !keys.has(row.dataset.key));
  }

  function markUpTo(row) {
    const tree = row.closest(".tree");
    const rows = Tree.visibleRows(tree);
    const start = [anchor, tree.querySelector("[aria-selected]"), row].find((each) => rows.includes(each));
    const [from, to] = [rows.indexOf(start), rows.indexOf(row)].sort((a, b) => a - b);
    // An open folder that the range only enters would take its unmarked contents along.
    const isEntered = (each) => Tree.isOpen(each) && each.parentElement.contains(rows[to + 1] ?? null) && each !== rows[to];
    mark(rows.slice(from, to + 1).filter((each) => !isEntered(each)), true);
  }

  // Both listeners capture, to come before the tree's own.
  document.addEventListener("click", (event) => {
    const row = event.target.closest(ROW);
    if (event.target.closest("[data-marking]")) return setMode(mode === "marking" ? "" : "marking");
    if (!row || !canMark(row) || event.target.matches(".toggle")) return;
    if (event.shiftKey) markUpTo(row);
    else if (event.ctrlKey || event.metaKey || mode === "marking") toggle(row);
    else return;
    row.focus();
    event.preventDefault();
    event.stopPropagation();
  }, true);

  document.addEventListener("keydown", (event) => {
    const row = event.target.closest(".pane .row");
    const command = event.ctrlKey || event.metaKey;
    const step = event.shiftKey && { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape" && !bar.hidden) setMode("");
    else if (!row) return;
    else if (command && event.key === " ") toggle(row);
    else if (command && event.key === "a") mark(Tree.rowsIn(row.closest("ul")), true);
    else if (step) {
      const rows = Tree.visibleRows(row.closest(".tree"));
      anchor = row;
      const next = rows[rows.indexOf(row) + step] ?? row;
      markUpTo(next);
      next.focus();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }, true);

  for (const name of ["tree:toggle", "htmx:afterSettle"]) document.addEventListener(name, show);

  return { keys, count, fill, nameOf, selectedPlace, setMode, isPlacing: () => mode === "placing" };
})();

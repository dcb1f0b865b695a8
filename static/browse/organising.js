// For editors: moving, renaming and binning one row or the marked ones, by dragging, by keyboard and by button.
window.Organising = (() => {
  const KINDS = { d: "document", f: "folder", c: "dossier" };
  const ROW = "#pane-manual .row:is(.folder, .dossier, .document)";
  const HOVER_TO_OPEN = 800;
  const form = document.querySelector("#organising");
  const { fill, nameOf } = Marks;
  const fieldOf = (key) => [KINDS[key[0]], key.slice(1)];
  const nameOfTarget = (target) => (target?.dataset.key ? nameOf(target) : form.dataset.top);
  /** A marked row stands for all the marked ones. */
  const keysOf = (row) => (Marks.keys.has(row.dataset.key) ? [...Marks.keys] : [row.dataset.key]);
  let dragged = null;
  let hovered = null;
  let opening = 0;

  function post(action, fields) {
    form.querySelectorAll("[data-added]").forEach((input) => input.remove());
    for (const [name, value] of fields) {
      form.appendChild(Object.assign(document.createElement("input"), { type: "hidden", name, value })).dataset.added = "";
    }
    form.action = action;
    form.submit();
  }

  /** What takes the things that are put on this element: a row, or the pane for the top level. */
  function targetAt(element, keys) {
    const takers = keys.every((key) => key[0] === "d") ? ".folder, .dossier" : ".folder";
    let row = element?.closest(ROW);
    while (row && !row.matches(takers)) row = Tree.parentOf(row);
    return row ?? element?.closest("#pane-manual");
  }

  /** Move, and come back to the same open folders, with the target opened and the first thing selected. */
  function move(keys, target) {
    const targetKey = target?.dataset.key ?? `f${form.dataset.root}`;
    const next = new URL(location);
    for (const name of [...Panes.SELECTION, "moving"]) next.searchParams.delete(name);
    next.searchParams.set(...fieldOf(keys[0]));
    if (target?.dataset.key) next.searchParams.append("open-manual", targetKey);
    next.searchParams.set("pane", "manual");
    next.hash = "pane-manual";
    post(form.dataset.move, [...keys.map(fieldOf), [targetKey[0] === "c" ? "to_dossier" : "to", targetKey.slice(1)], ["next", next]]);
  }

  function confirmed(keys, ofOne, ofSeveral, target = "") {
    const row = document.querySelector(`.pane .row[data-key="${keys[0]}"]`);
    return confirm(keys.length === 1 && row ? fill(ofOne, { thing: nameOf(row), target }) : fill(ofSeveral, { count: Marks.count(), target }));
  }

  function discard(keys) {
    if (confirmed(keys, form.dataset.askDiscard, form.dataset.askDiscardMarked)) post(form.dataset.discard, keys.map(fieldOf));
  }

  function setMoving(key) {
    const url = new URL(location);
    if (key) url.searchParams.set("moving", key);
    else url.searchParams.delete("moving");
    history.replaceState(null, "", url);
    Panes.showUrl();
  }

  function placeMarked() {
    if (!document.querySelector("#pane-manual")) document.querySelector(".pane [data-choice=manual]").click();
    else document.querySelector(".tabs [data-pane=manual]").click();
    Marks.setMode("placing");
    if (!document.activeElement.closest("#pane-manual")) document.querySelector('#pane-manual [tabindex="0"]')?.focus();
  }

  function hover(target) {
    if (target === hovered) return;
    hovered?.classList.remove("drop-target");
    clearTimeout(opening);
    hovered = target;
    target?.classList.add("drop-target");
    if (target?.dataset.key) opening = setTimeout(() => Tree.toggle(target, true), HOVER_TO_OPEN);
  }

  function dropTarget(event) {
    const keys = dragged && keysOf(dragged);
    const target = keys && targetAt(event.target, keys);
    if (!target || dragged.parentElement.contains(target) || keys.includes(target.dataset.key)) return null;
    const stays = keys.length === 1 && dragged.matches(ROW) && target === (Tree.parentOf(dragged) ?? dragged.closest(".pane"));
    return stays ? null : target;
  }

  // A document can be dragged from any pane, so that a topic's documents can be filed together.
  document.addEventListener("dragstart", ({ target }) => (dragged = target.closest?.(`${ROW}, .pane .row.document`)));
  document.addEventListener("dragend", () => hover((dragged = null)));
  document.addEventListener("dragover", (event) => {
    hover(dropTarget(event));
    if (hovered) event.preventDefault();
  });
  document.addEventListener("drop", (event) => {
    const target = dropTarget(event);
    if (!target) return;
    event.preventDefault();
    const keys = keysOf(dragged);
    // A slip of the mouse must not move a folder unnoticed.
    if (confirmed(keys, form.dataset.askMove, form.dataset.askMoveMarked, nameOfTarget(target))) move(keys, target);
  });

  document.querySelector("#marks").addEventListener("click", ({ target }) => {
    const keys = [...Marks.keys];
    const actions = {
      cut: placeMarked,
      paste: () => move(keys, targetAt(Marks.selectedPlace(), keys)),
      discard: () => discard(keys),
      clear: () => Marks.setMode(""),
    };
    actions[target.closest("[data-do]")?.dataset.do]?.();
  });

  // On a phone the details are out of sight, so the banner of a move offers the selected folder too.
  function offerSelected() {
    const button = document.querySelector("#move-to-selected");
    const moving = new URL(location).searchParams.get("moving");
    if (!button || !moving) return;
    const target = targetAt(Marks.selectedPlace(), [moving]);
    button.hidden = !target?.dataset.key || moving === Marks.selectedPlace().dataset.key;
    button.textContent = fill(button.dataset.text, { target: nameOfTarget(target) });
    button.onclick = () => move([moving], target);
  }
  document.addEventListener("htmx:afterSettle", offerSelected);
  offerSelected();

  document.addEventListener("keydown", (event) => {
    const row = event.target.closest(ROW);
    const marked = event.target.closest(".pane .row") ? [...Marks.keys] : [];
    const moving = new URL(location).searchParams.get("moving");
    const command = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
    const removes = event.key === "Delete" || command === "backspace";
    if (event.key === "Escape" && moving) setMoving(null);
    else if (marked.length && command === "x") placeMarked();
    else if (marked.length && removes) discard(marked);
    else if (!row) return;
    else if (command === "x") setMoving(row.dataset.key);
    else if (command === "v" && Marks.isPlacing()) move(marked, targetAt(row, marked));
    else if (command === "v" && moving) move([moving], targetAt(row, [moving]));
    else if (event.key === "F2") location.assign(`${form.dataset.rename}?${new URLSearchParams([fieldOf(row.dataset.key)])}`);
    else if (removes) discard([row.dataset.key]);
    else return;
    event.preventDefault();
  });

  return { targetAt, nameOfTarget };
})();

// For editors: moving, renaming and binning in the manual pane, by dragging and by keyboard.
(() => {
  const KINDS = { d: "document", f: "folder", c: "dossier" };
  const ROW = "#pane-manual .row:is(.folder, .dossier, .document)";
  const HOVER_TO_OPEN = 800;
  const form = document.querySelector("#organising");
  const nameOf = (row) => row.querySelector(".label").textContent;
  const fieldOf = (key) => ({ [KINDS[key[0]]]: key.slice(1) });
  const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
  let dragged = null;
  let hovered = null;
  let opening = 0;

  function post(action, fields) {
    form.querySelectorAll("[data-added]").forEach((input) => input.remove());
    for (const [name, value] of Object.entries(fields)) {
      form.appendChild(Object.assign(document.createElement("input"), { type: "hidden", name, value })).dataset.added = "";
    }
    form.action = action;
    form.submit();
  }

  /** What takes a thing that is put on this element: a row, or the pane for the top level. */
  function targetAt(element, key) {
    let row = element.closest(ROW);
    while (row && !(row.matches(".folder") || (row.matches(".dossier") && key[0] === "d"))) row = Tree.parentOf(row);
    return row ?? element.closest("#pane-manual");
  }

  /** Move, and come back to the same open folders, with the target opened and the thing selected. */
  function move(key, target) {
    const targetKey = target.dataset.key ?? `f${form.dataset.root}`;
    const next = new URL(location);
    for (const name of [...Panes.SELECTION, "moving"]) next.searchParams.delete(name);
    next.searchParams.set(KINDS[key[0]], key.slice(1));
    if (target.dataset.key) next.searchParams.append("open-manual", targetKey);
    next.searchParams.set("pane", "manual");
    next.hash = "pane-manual";
    post(form.dataset.move, { ...fieldOf(key), [targetKey[0] === "c" ? "to_dossier" : "to"]: targetKey.slice(1), next });
  }

  function setMoving(key) {
    const url = new URL(location);
    if (key) url.searchParams.set("moving", key);
    else url.searchParams.delete("moving");
    history.replaceState(null, "", url);
    Panes.showUrl();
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
    const target = dragged && targetAt(event.target, dragged.dataset.key);
    if (!target || dragged.parentElement.contains(target)) return null;
    return target === (Tree.parentOf(dragged) ?? dragged.closest(".pane")) && dragged.matches(ROW) ? null : target;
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
    const names = { thing: nameOf(dragged), target: target.dataset.key ? nameOf(target) : form.dataset.top };
    // A slip of the mouse must not move a folder unnoticed.
    if (confirm(fill(form.dataset.askMove, names))) move(dragged.dataset.key, target);
  });

  document.addEventListener("keydown", (event) => {
    const row = event.target.closest(ROW);
    const moving = new URL(location).searchParams.get("moving");
    const command = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
    if (event.key === "Escape" && moving) setMoving(null);
    else if (!row) return;
    else if (command === "x") setMoving(row.dataset.key);
    else if (command === "v" && moving) move(moving, targetAt(row, moving));
    else if (event.key === "F2") location.assign(`${form.dataset.rename}?${new URLSearchParams(fieldOf(row.dataset.key))}`);
    else if (event.key === "Delete" || command === "backspace") {
      if (confirm(fill(form.dataset.askDiscard, { thing: nameOf(row) }))) post(form.dataset.discard, fieldOf(row.dataset.key));
    } else return;
    event.preventDefault();
  });
})();

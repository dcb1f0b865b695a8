// The ARIA tree keys and loading a level at a time, for every tree that browse/rows.py writes.
//
// Rows send events that bubble:
//   tree:toggle    after a row was opened or closed, or more rows came (detail.open)
//   tree:activate  on click or Enter; unless it is cancelled, a folder toggles and a link is followed
window.Tree = (() => {
  const ROW = "[role=treeitem]";
  const TYPING_PAUSE = 700;
  let typed = { text: "", at: 0 };

  const groupOf = (row) => row.parentElement.querySelector(":scope > [role=group]");
  const parentOf = (row) => row.parentElement.closest("[role=group]")?.previousElementSibling;
  const rowsIn = (list) => [...list.querySelectorAll(`:scope > li > ${ROW}`)];
  const isBranch = (row) => row.hasAttribute("aria-expanded");
  const isOpen = (row) => row.getAttribute("aria-expanded") === "true";
  const visibleRows = (tree) => [...tree.querySelectorAll(ROW)].filter((row) => !row.closest("[role=group][hidden]"));
  const announce = (row, name, detail) =>
    row.dispatchEvent(new CustomEvent(`tree:${name}`, { bubbles: true, cancelable: true, detail }));

  /** Leave the tree one Tab stop: the given row, else the present one, the selected or the first. */
  function setTabStop(tree, wanted) {
    const rows = visibleRows(tree);
    const having = (name, value) => rows.find((row) => row.getAttribute(name) === value);
    const stop = wanted ?? having("tabindex", "0") ?? having("aria-selected", "true") ?? rows[0];
    for (const row of tree.querySelectorAll(`${ROW}:not([tabindex="-1"])`)) row.tabIndex = -1;
    if (stop) stop.tabIndex = 0;
  }

  /** The rows at a row's address, as a list; null if they could not be had. */
  async function load(row) {
    if (row.ariaBusy) return null;
    const list = Object.assign(document.createElement("ul"), { hidden: true });
    row.ariaBusy = "true";
    document.body.append(list);
    let arrived = false;
    list.addEventListener("htmx:afterSwap", () => (arrived = true));
    await htmx.ajax("GET", row.dataset.children, { source: list, target: list }).catch(() => {});
    list.remove();
    row.ariaBusy = null;
    return arrived && row.isConnected ? list : null;
  }

  function setGroup(row, group) {
    groupOf(row)?.remove();
    group.role = "group";
    group.id ||= `group-${Math.random().toString(36).slice(2)}`;
    row.setAttribute("aria-owns", group.id);
    row.after(group);
  }

  async function toggle(row, open = !isOpen(row)) {
    if (!isBranch(row) || open === isOpen(row)) return;
    if (!groupOf(row)) {
      const group = await load(row);
      if (!group) return;
      setGroup(row, group);
    }
    groupOf(row).hidden = !open;
    row.ariaExpanded = String(open);
    setTabStop(row.closest(".tree"));
    announce(row, "toggle", { open });
  }

  async function showMore(row) {
    const list = await load(row);
    if (!list) return;
    const tree = row.closest(".tree");
    const rows = rowsIn(list);
    const next = row.parentElement.previousElementSibling ? rows[0] : rows.at(-1);
    row.parentElement.replaceWith(...list.children);
    setTabStop(tree, next);
    next?.focus();
    announce(next ?? tree, "toggle", { open: true });
  }

  function select(tree, selected) {
    for (const row of tree.querySelectorAll("[aria-selected]")) row.ariaSelected = null;
    if (selected) selected.ariaSelected = "true";
  }

  /** Open the way to the row that is selected in `fresh`, a newer copy; what is open stays open. */
  function reveal(tree, fresh) {
    const way = [];
    for (let row = fresh.querySelector("[aria-selected]"); row; row = parentOf(row)) way.unshift(row);
    let list = tree;
    let found = null;
    for (const step of way) {
      if (found) {
        if (!groupOf(found)) setGroup(found, document.createElement("ul"));
        list = groupOf(found);
        list.hidden = false;
        found.ariaExpanded = "true";
      }
      found = rowsIn(list).find((row) => row.dataset.key === step.dataset.key);
      if (!found) {
        list.replaceChildren(...step.closest("ul").children);
        found = step;
      }
    }
    select(tree, found);
    setTabStop(tree, found);
    return found;
  }

  function findTyped(rows, row, event) {
    const text = (event.timeStamp - typed.at < TYPING_PAUSE ? typed.text : "") + event.key.toLowerCase();
    typed = { text, at: event.timeStamp };
    const repeated = [...text].every((letter) => letter === text[0]);
    const from = rows.indexOf(row) + (repeated ? 1 : 0);
    return [...rows.slice(from), ...rows.slice(0, from)].find((other) =>
      other.textContent.toLowerCase().startsWith(repeated ? text[0] : text));
  }

  document.addEventListener("keydown", (event) => {
    const row = event.target.closest(`.tree ${ROW}`);
    if (!row || event.ctrlKey || event.metaKey || event.altKey || event.key === "/") return;
    const rows = visibleRows(row.closest(".tree"));
    const keys = {
      ArrowDown: () => rows[rows.indexOf(row) + 1]?.focus(),
      ArrowUp: () => rows[rows.indexOf(row) - 1]?.focus(),
      ArrowRight: () => (isOpen(row) ? rowsIn(groupOf(row))[0]?.focus() : toggle(row, true)),
      ArrowLeft: () => (isOpen(row) ? toggle(row, false) : parentOf(row)?.focus()),
      Home: () => rows[0].focus(),
      End: () => rows.at(-1).focus(),
      "*": () => rowsIn(row.closest("ul")).forEach((sibling) => toggle(sibling, true)),
    };
    if (event.key in keys) keys[event.key]();
    else if (event.key === "Enter") row.click();
    else if (event.key === " " && event.timeStamp - typed.at >= TYPING_PAUSE) row.click();
    else if (event.key.length === 1) findTyped(rows, row, event)?.focus();
    else return;
    event.preventDefault();
  });

  document.addEventListener("click", (event) => {
    const row = event.target.closest(`.tree ${ROW}`);
    if (!row || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (row.matches(".more[data-children]")) showMore(row);
    else if (event.target.matches(".toggle")) toggle(row);
    else if (announce(row, "activate")) {
      if (!isBranch(row) || !(groupOf(row) || row.dataset.children)) return;
      toggle(row);
    }
    event.preventDefault();
  });

  document.addEventListener("focusin", ({ target }) => {
    if (target.matches(`.tree ${ROW}`)) setTabStop(target.closest(".tree"), target);
  });

  // A name that is cut short is shown whole on hover.
  document.addEventListener("mouseover", ({ target }) => {
    const label = target.closest(".tree .label");
    if (label && label.scrollWidth > label.clientWidth) label.title = label.textContent;
  });

  const prepare = () => document.querySelectorAll(".tree").forEach((tree) => setTabStop(tree));
  document.addEventListener("htmx:afterSwap", prepare);
  prepare();

  return { toggle, select, reveal, isBranch, isOpen, groupOf, parentOf, rowsIn, visibleRows };
})();

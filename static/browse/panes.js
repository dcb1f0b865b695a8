// The main page: selecting, revealing in the other panes, and keeping the URL true to what shows.
window.Panes = (() => {
  const SELECTION = ["document", "folder", "dossier", "topic", "tree"];
  const PAGE_ROWS = 100;
  const phone = matchMedia("(max-width: 44rem)");
  const panes = () => [...document.querySelectorAll(".pane[data-tree]")];
  const treeIn = (pane) => pane.querySelector(".tree");

  /** The open rows of a list as the server reads them: "f3.f8~100", each with its page's start. */
  function openRows(list, key = "top") {
    const rows = Tree.rowsIn(list);
    const marker = rows.find((row) => row.matches("[aria-selected], [aria-expanded=true]")) ?? rows.findLast((row) => row.ariaPosInSet);
    const start = Math.floor(((marker?.ariaPosInSet ?? 1) - 1) / PAGE_ROWS) * PAGE_ROWS;
    const own = start ? [`${key}~${start}`] : key === "top" ? [] : [key];
    return [...own, ...rows.filter(Tree.isOpen).flatMap((row) => openRows(Tree.groupOf(row), row.dataset.key))];
  }

  function recordOpenRows() {
    const url = new URL(location);
    for (const pane of panes().filter(treeIn)) {
      const name = `open-${pane.dataset.tree}`;
      const rows = openRows(treeIn(pane)).join(".");
      // Without the parameter, the server would open the way to the selection again.
      if (rows || pane.querySelector("[aria-selected]")) url.searchParams.set(name, rows);
      else url.searchParams.delete(name);
    }
    history.replaceState(null, "", url);
  }

  function bringIntoView(row) {
    const scroller = row?.closest(".scroller");
    if (!scroller) return;
    const [inner, outer] = [row.getBoundingClientRect(), scroller.getBoundingClientRect()];
    const covered = Tree.parentOf(row) ? parseFloat(getComputedStyle(row).scrollMarginTop) - inner.height : 0; // by the folders above it
    if (inner.top < outer.top + covered || inner.bottom > outer.bottom) scroller.scrollTop += inner.top - outer.top - outer.height * 0.6;
  }

  const showSelected = () => document.querySelectorAll(".row[aria-selected]").forEach(bringIntoView);

  function showPane(name) {
    for (const pane of document.querySelectorAll(".pane")) pane.classList.toggle("current", pane.id === `pane-${name}`);
    for (const tab of document.querySelectorAll(".tabs a")) tab.ariaCurrent = tab.dataset.pane === name ? "true" : null;
    showSelected();
  }

  /** Select what a link names. `from` is the tree that shows it already. */
  function select(link, from = "", pane = "details") {
    const wanted = new URL(link.href).searchParams;
    const url = new URL(location);
    for (const name of SELECTION) {
      if (wanted.has(name)) url.searchParams.set(name, wanted.get(name));
      else url.searchParams.delete(name);
    }
    if (phone.matches) url.searchParams.set("pane", pane);
    if (url.href !== location.href) history.pushState(null, "", url);
    const asked = new URLSearchParams([...url.searchParams].filter(([name]) => !name.startsWith("open-")));
    asked.set("from", from);
    const details = document.querySelector("#details");
    details.dataset.from = from;
    showPane(pane);
    htmx.ajax("GET", `${document.querySelector("#workspace").dataset.selection}?${asked}`, { source: details, target: details }).catch(() => {});
  }

  function revealSelection(details) {
    for (const pane of panes().filter(treeIn)) {
      const way = details.querySelector(`[data-way=${pane.dataset.tree}]`);
      if (way) bringIntoView(Tree.reveal(treeIn(pane), way.content));
      else if (pane.dataset.tree !== details.dataset.from) Tree.select(treeIn(pane), null);
      way?.remove();
    }
    details.scrollTop = 0;
    if (document.activeElement === document.body) details.focus({ preventScroll: true });
    recordOpenRows();
  }

  function showUrl() {
    const workspace = document.querySelector("#workspace");
    const focused = document.activeElement.closest(".pane");
    const key = document.activeElement.dataset.key;
    const scrolled = new Map(panes().map((pane) => [pane.id, pane.querySelector(".scroller").scrollTop]));
    htmx.ajax("GET", location.href, { source: document.body, target: workspace, select: "#workspace", swap: "outerHTML" }).then(() => {
      for (const pane of panes()) pane.querySelector(".scroller").scrollTop = scrolled.get(pane.id) ?? 0;
      showSelected();
      const pane = document.getElementById(focused?.id) ?? (focused && document.querySelector(".pane.current"));
      (pane?.querySelector(`[data-key="${key}"]`) ?? pane?.querySelector('[tabindex="0"]'))?.focus();
    });
  }

  document.addEventListener("tree:activate", (event) => {
    const row = event.target;
    if (!row.href) return;
    event.preventDefault();
    const { tree } = row.closest(".pane").dataset;
    const isBranch = Tree.isBranch(row);
    // A proposed dossier stands for its newest document, which is revealed inside it.
    if (row.dataset.key.startsWith("s")) return Tree.isOpen(row) ? Tree.toggle(row) : select(row, "", tree);
    const closes = Tree.isOpen(row) && (row.ariaSelected || phone.matches);
    Tree.select(row.closest(".tree"), row);
    select(row, tree, isBranch ? tree : "details");
    Tree.toggle(row, !closes);
  });

  document.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || !event.target.closest("#workspace")) return;
    const control = event.target.closest("a, button");
    const url = new URL(location);
    if (control?.dataset.pane) {
      url.searchParams.set("pane", control.dataset.pane);
      history.replaceState(null, "", url);
      showPane(control.dataset.pane);
    } else if (control?.dataset.trees) {
      url.searchParams.set("trees", control.dataset.trees);
      url.searchParams.set("pane", control.dataset.choice);
      history.pushState(null, "", url);
      showUrl();
    } else if (control?.matches("[data-collapse]")) {
      for (const row of control.closest(".pane").querySelectorAll(".row[aria-expanded=true]")) Tree.toggle(row, false);
    } else if (control?.matches("#details a") && control.pathname === location.pathname) {
      select(control);
    } else return;
    event.preventDefault();
  });

  document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "details" && revealSelection(target));
  document.addEventListener("tree:toggle", recordOpenRows);
  addEventListener("popstate", showUrl);
  showSelected();
  // After an edit, the keyboard goes on from where it was.
  if (location.hash === "#pane-manual") addEventListener("load", () => document.querySelector('#pane-manual [tabindex="0"]')?.focus());

  return { SELECTION, showUrl };
})();

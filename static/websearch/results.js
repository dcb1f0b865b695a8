// Narrows the ranked list to a topic without asking the server, and brings in newer trees.
(() => {
  const byId = (id) => document.getElementById(id);
  const rowOf = (key) => byId("organised").querySelector(`.row[data-key="${CSS.escape(key)}"]`);
  // Once someone is using a tree, a newer one is offered instead of put in its place.
  let inUse = location.search !== "";

  function show(key) {
    const panel = byId("organised");
    const row = rowOf(key);
    const everything = panel.querySelector(".everything");
    const items = [...panel.querySelectorAll(".ranked li")];
    for (const item of items) item.hidden = Boolean(row) && !item.dataset.topics.split(" ").includes(key);
    for (let above = row && Tree.parentOf(row); above; above = Tree.parentOf(above)) Tree.toggle(above, true);
    if (panel.querySelector(".tree")) Tree.select(panel.querySelector(".tree"), row);
    panel.dataset.chosen = key;
    everything.ariaCurrent = row ? null : "true";
    byId("chosen-topic").textContent = (row?.querySelector(".name") ?? row?.querySelector(".label") ?? everything.querySelector("span")).textContent;
    byId("chosen-count").textContent = items.filter((item) => !item.hidden).length;
    if (byId("chosen-topic").getBoundingClientRect().top < 0) panel.querySelector(".ranked").scrollIntoView();
  }

  function choose(key, url) {
    if (key !== byId("organised").dataset.chosen) history.pushState(null, "", url);
    show(key);
  }

  document.addEventListener("tree:activate", (event) => {
    const row = event.target;
    event.preventDefault();
    if (Tree.isBranch(row)) {
      Tree.toggle(row, row.ariaSelected === "true" ? !Tree.isOpen(row) : true);
      return choose(row.dataset.key, row.href);
    }
    choose(Tree.parentOf(row)?.dataset.key ?? "", row.href);
    byId(row.dataset.key).focus();
  });

  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-topic], #newer-tree");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (link.id === "newer-tree") bringNewerTree();
    else choose(link.dataset.topic, link.href);
  });

  addEventListener("popstate", () => {
    if (!byId("organised")) return;
    const key = new URLSearchParams(location.search).get("topic") ?? "";
    if (key && !rowOf(key)) location.reload(); // the address is from an earlier tree
    else show(key);
  });

  function bringNewerTree() {
    inUse = false;
    byId("newer-tree").hidden = true;
    htmx.ajax("GET", location.pathname + location.search, { source: "#newer-tree", target: "#organised", swap: "outerHTML" });
  }

  for (const type of ["pointerdown", "keydown", "wheel"]) {
    document.addEventListener(type, ({ target }) => (inUse ||= Boolean(target.closest("#organised"))), { passive: true });
  }

  document.addEventListener("htmx:afterSettle", () => {
    if (!(Number(byId("fetch-status")?.dataset.revision) > Number(byId("organised")?.dataset.revision))) return;
    if (inUse) byId("newer-tree").hidden = false;
    else bringNewerTree();
  });

  const form = document.querySelector(".web-form");
  form?.addEventListener("submit", (event) => {
    if (form.ariaBusy) event.preventDefault();
    form.ariaBusy = "true";
  });
  addEventListener("pageshow", () => form?.removeAttribute("aria-busy"));
})();

// Opens a folder of the flow picture in place, and lights up the ribbons that lead to a folder.
document.addEventListener("click", (event) => {
  const link = event.target.closest("#flow a:not([download])");
  const address = link && new URL(link.getAttribute("href"), location);
  if (address?.pathname !== location.pathname || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  htmx.ajax("GET", address.pathname + address.search, { source: "#flow" })
    .then(() => document.querySelector("#flow").focus({ preventScroll: true }));
});

for (const name of ["mouseover", "focusin"]) {
  document.addEventListener(name, ({ target }) => {
    const wanted = target.closest("#flow .target")?.dataset.ribbons;
    for (const ribbon of document.querySelectorAll("#flow .ribbon")) ribbon.classList.toggle("lit", ribbon.classList.contains(wanted));
  });
}

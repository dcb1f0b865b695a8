// Sends each click in a study's tree to the server, which records it and answers with the tree as it then stands.
const folders = document.querySelector("#folders");
const rowWith = (key) => folders.querySelector(`[data-key="${key}"]`);
let steps = Promise.resolve();

async function send(key, close) {
  const row = rowWith(key);
  const top = row?.getBoundingClientRect().top;
  const before = row?.parentElement.previousElementSibling?.firstElementChild.dataset.key;
  let focused;
  folders.addEventListener("htmx:beforeSwap", () => (focused = document.activeElement.dataset.key), { once: true });
  await htmx.ajax("POST", folders.dataset.step, { source: folders, target: folders, values: { key, close } }).catch(() => {});
  // Another folder may have closed above it; the row stays under the pointer. "Show more" gives way to the next row.
  const successor = rowWith(key) ?? rowWith(before)?.parentElement.nextElementSibling?.firstElementChild;
  if (successor && row) scrollBy(0, successor.getBoundingClientRect().top - top);
  (rowWith(focused) ?? successor)?.focus({ preventScroll: true });
}

/** One at a time, so that quick clicks arrive in their order and none is lost. */
function step(row, close = false) {
  folders.ariaBusy = "true";
  const last = (steps = steps.then(() => send(row.dataset.key, close)));
  last.then(() => last === steps && (folders.ariaBusy = null));
}

folders.addEventListener("tree:toggle", ({ target, detail }) => step(target, !detail.open));
folders.addEventListener("tree:activate", (event) => {
  if (Tree.isBranch(event.target)) return;
  event.preventDefault();
  step(event.target);
});

// Only one folder of a level is open, so the key that opens them all does nothing.
folders.addEventListener("keydown", (event) => event.key === "*" && event.stopPropagation());
// Those who open folders by double-clicking would close them again, and be charged a backtrack.
folders.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation());

setTimeout(() => location.reload(), 1000 * folders.dataset.secondsLeft);

// Adds dropping, whole folders and a progress bar to the upload form, which also works without.
const form = document.getElementById("upload");
const zone = form.querySelector(".drop-zone");
const bar = form.querySelector("progress");
const trouble = form.querySelector("[data-trouble]");
const send = form.querySelector("[data-send]");

const FILES_A_PIECE = 50;
const BYTES_A_PIECE = 16 * 1024 * 1024;
const NAMES_SHOWN = 4;
const chosen = new Map(); // by path

function say(message) {
  trouble.textContent = message;
  trouble.hidden = !message;
}

function show() {
  const names = [...chosen.keys()].slice(0, NAMES_SHOWN).join(", ");
  form.querySelector(".chosen").hidden = chosen.size === 0;
  form.querySelector("[data-count]").textContent = chosen.size.toLocaleString(document.documentElement.lang);
  form.querySelector("[data-names]").textContent = chosen.size > NAMES_SHOWN ? `${names}, …` : names;
}

function leftOut(message, paths) {
  return paths.length ? `${message} ${paths.join(", ")} ` : "";
}

function choose(files, unreadable = []) {
  const tooLarge = [];
  for (const [path, file] of files) {
    if (file.size > Number(form.dataset.largest)) tooLarge.push(path);
    else chosen.set(path, file);
  }
  say(leftOut(form.dataset.tooLarge, tooLarge) + leftOut(form.dataset.unreadable, unreadable));
  show();
}

async function chooseUnder(entries) {
  const files = [];
  const unreadable = [];
  for (const entry of entries) {
    const path = entry.fullPath.slice(1);
    try {
      if (entry.isFile) {
        files.push([path, await new Promise(entry.file.bind(entry))]);
        continue;
      }
      // A folder answers a page at a time, and the loop goes on over what is appended.
      const reader = entry.createReader();
      for (let page; (page = await new Promise(reader.readEntries.bind(reader))).length; ) {
        entries.push(...page);
      }
    } catch {
      unreadable.push(path);
    }
  }
  choose(files, unreadable);
}

// A file that was locked, changed or deleted since it was chosen would fail its piece every time.
async function dropUnreadable(piece) {
  const unreadable = [];
  for (const [path, file] of piece) {
    await file.slice(0, 1).arrayBuffer().catch(() => unreadable.push(path));
  }
  for (const path of unreadable) chosen.delete(path);
  return unreadable;
}

function nextPiece() {
  const piece = [];
  let bytes = 0;
  for (const [path, file] of chosen) {
    bytes += file.size;
    if (piece.length === FILES_A_PIECE || (piece.length && bytes > BYTES_A_PIECE)) break;
    piece.push([path, file]);
  }
  return piece;
}

function post(piece) {
  const data = new FormData();
  for (const name of ["csrfmiddlewaretoken", "batch"]) data.set(name, form.elements[name].value);
  const about = piece.map(([path, file]) => [path, Math.floor(file.lastModified / 1000)]);
  data.set("about", JSON.stringify(about));
  for (const [, file] of piece) data.append("files", file, "file");
  const start = bar.value;
  const bytes = sizeOf(piece);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded, total }) => (bar.value = start + (bytes * loaded) / total);
    request.onloadend = () => (request.status === 204 ? resolve() : reject());
    request.open("POST", form.dataset.pieces);
    request.send(data);
  });
}

function sizeOf(files) {
  return [...files].reduce((sum, [, file]) => sum + file.size + 1, 0);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  say("");
  send.disabled = true;
  Object.assign(bar, { hidden: false, max: sizeOf(chosen) || 1, value: 0 });
  try {
    for (let piece; (piece = nextPiece()).length; ) {
      await post(piece);
      for (const [path] of piece) chosen.delete(path);
    }
    form.submit();
  } catch {
    say(leftOut(form.dataset.unreadable, await dropUnreadable(nextPiece())) + form.dataset.failed);
  }
  send.disabled = false;
  bar.hidden = true;
  show();
});

form.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  choose([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
  target.value = "";
});

form.querySelector("[data-clear]").addEventListener("click", () => {
  chosen.clear();
  show();
});

// The whole page takes a drop, because a near miss would otherwise open the file instead.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  const { items, files } = event.dataTransfer;
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (entries.length) await chooseUnder(entries);
  else choose([...files].map((file) => [file.name, file]));
});

for (const element of form.querySelectorAll("[data-scripted]")) element.hidden = false;
for (const chooser of form.querySelectorAll(".chooser")) {
  chooser.classList.add("button");
  chooser.querySelector("input").classList.add("visually-hidden");
}

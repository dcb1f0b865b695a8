// Behaviour that every page shares: menus, confirmations, copying, messages and the search key.
const messages = document.querySelector(".messages");

/** Show a message of a failure, in the place of the server's messages. */
function showFailure(text) {
  const notice = document.querySelector("#failure-message").content.firstElementChild.cloneNode(true);
  notice.querySelector("span").textContent = text;
  messages.replaceChildren(notice);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (menu !== except) menu.open = false;
  }
}

async function copy(button) {
  // The clipboard API is missing on plain HTTP; the selected text can then be copied by key.
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  if (!navigator.clipboard) return document.execCommand("copy");
  await navigator.clipboard.writeText(source.value ?? source.textContent);
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1500);
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest("details.menu"));
  target.closest("[data-dismiss]")?.closest(".notice").remove();
  const copier = target.closest("[data-copy]");
  if (copier) copy(copier);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    document.querySelector("details.menu[open] > summary")?.focus();
    closeMenus();
  } else if (event.key === "/" && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    document.querySelector("input[type=search]")?.select();
  }
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  for (const box of target.form.elements) if (box.type === "checkbox") box.checked = target.checked;
});

// A menu that the keyboard has left must not go on covering the page.
document.addEventListener("focusin", ({ target }) => {
  if (target.matches(":focus-visible")) closeMenus(target.closest("details.menu"));
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

document.addEventListener("htmx:sendError", () => showFailure(messages.dataset.offline));
document.addEventListener("htmx:responseError", ({ detail }) => {
  const { gone, tooOften, unavailable, failed } = messages.dataset;
  showFailure({ 404: gone, 429: tooOften, 503: unavailable }[detail.xhr.status] ?? failed);
});

// When a session ends, a fragment's request is led to the sign-in page, which must not be swapped in.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (new URL(detail.xhr.responseURL).pathname === messages.dataset.signIn) {
    detail.shouldSwap = false;
    location.reload();
  }
});

// A name that is offered for renaming is replaced by what one types.
document.querySelector("input[name=name][autofocus]")?.select();

setTimeout(() => messages.querySelectorAll(".success").forEach((notice) => notice.remove()), 8000);

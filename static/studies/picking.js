// Counts the targets that are ticked.
const picking = document.querySelector("#picking");
const countPicked = () => (document.querySelector("#picked").value = picking.querySelectorAll(":checked").length);
picking.addEventListener("change", countPicked);
countPicked();

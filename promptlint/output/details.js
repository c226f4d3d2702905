// Shows the details that a `data-opens` names in the dialog, with a way back to those seen before.

function setUpDetails(dialog) {
  const [shown, shelf, back] = elementsById("shown", "shelf", "back");
  let trail = [];

  function show() {
    shown.querySelector("h2")?.removeAttribute("id");
    shelf.append(...shown.children);
    shown.append(trail.at(-1));
    back.hidden = trail.length < 2;
    const title = Object.assign(shown.querySelector("h2"), { id: "dialog-title" });
    if (!dialog.open) dialog.showModal();
    title.focus();
    dialog.scrollTop = 0;
  }

  document.addEventListener("click", (event) => {
    const article = document.getElementById(event.target.closest("[data-opens]")?.dataset.opens);
    if (!article) return;
    trail = dialog.open ? [...trail, article] : [article];
    show();
  });
  back.onclick = () => {
    trail.pop();
    show();
  };
  document.getElementById("close").onclick = () => dialog.close();
  // The dialog has no padding of its own, so only its backdrop is this target.
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  shelf.querySelectorAll("tbody").forEach((body) => asOneTabStop(body, "button"));
}

if (document.getElementById("dialog")) setUpDetails(document.getElementById("dialog"));

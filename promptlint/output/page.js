"use strict";
// The page's scripts are joined into one, and this comes first.
// Names come from users' source, so they only ever reach the page through textContent.

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function elementsById(...ids) {
  return ids.map((id) => document.getElementById(id));
}

function searchWords(input) {
  return input.value.toLowerCase().split(/\s+/).filter(Boolean);
}

// Makes a group one Tab stop, within which the arrow keys move. Call the result when the group's items change.
function asOneTabStop(group, selector) {
  const items = () => [...group.querySelectorAll(selector)];
  const visible = () => items().filter((item) => !item.closest("tr[hidden]"));
  const stopAt = (chosen) => items().forEach((item) => (item.tabIndex = item === chosen ? 0 : -1));
  group.addEventListener("focusin", (event) => event.target.matches(selector) && stopAt(event.target));
  group.addEventListener("keydown", (event) => {
    const all = visible();
    const at = all.indexOf(event.target);
    const moves = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: -1 };
    if (at < 0 || !(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    (event.key === "End" ? all.at(-1) : all[moves[event.key]])?.focus();
  });
  const reset = () => stopAt(visible()[0]);
  reset();
  return reset;
}

asOneTabStop(document.getElementById("menu"), "a");

// Sorts, filters and folds each table, and stacks its cells where its columns do not fit.

const FOLDED_ROWS = 15;
// A table takes the first of these classes with which it fits.
const LAYOUTS = ["roomy", "tight", "stacked"];

// Words match the row's name. One with a slash or a dot may also match its path.
function rowMatches(row, words) {
  const [first, place] = [row.cells[0], row.querySelector(".place")];
  const path = place?.dataset.path.toLowerCase() ?? "";
  const name = first.contains(place) ? path : first.textContent.toLowerCase();
  return words.every((word) => name.includes(word) || (/[./]/.test(word) && path.includes(word)));
}

function compareCells(a, b) {
  if ("value" in a.dataset) return a.dataset.value - b.dataset.value;
  const text = (cell) => cell.querySelector(".place")?.title || cell.textContent;
  return text(a).localeCompare(text(b), undefined, { numeric: true });
}

function setUpTable(listing) {
  const table = listing.querySelector("table");
  const [body, headers] = [table.tBodies[0], [...table.tHead.rows[0].cells]];
  const [status, fold] = listing.querySelector(".more").children;
  const filter = listing.closest("section").querySelector("input");
  const resetTabStop = asOneTabStop(body, "button");
  asOneTabStop(table.tHead, "button");
  let isFolded = true;

  function fit() {
    for (const layout of LAYOUTS) {
      table.className = layout;
      if (table.offsetWidth <= listing.clientWidth + 1) return;
    }
  }

  function update() {
    const words = filter ? searchWords(filter) : [];
    const rows = [...body.rows];
    const found = rows.filter((row) => rowMatches(row, words));
    const shown = new Set(isFolded ? found.slice(0, FOLDED_ROWS) : found);
    for (const row of rows) row.hidden = !shown.has(row);
    if (!words.length) status.textContent = "";
    else if (found.length) status.textContent = `${found.length} of ${rows.length} match.`;
    else status.textContent = `No name matches "${filter.value.trim()}".`;
    fold.hidden = found.length <= FOLDED_ROWS;
    fold.textContent = isFolded ? `Show all ${found.length}` : `Show the first ${FOLDED_ROWS}`;
    resetTabStop();
    fit();
  }

  headers.forEach((header, column) => {
    header.onclick = () => {
      const current = header.getAttribute("aria-sort");
      const descending = current ? current === "ascending" : header.classList.contains("number");
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", descending ? "descending" : "ascending");
      const order = descending ? -1 : 1;
      body.append(...[...body.rows].sort((a, b) => order * compareCells(a.cells[column], b.cells[column])));
      update();
    };
  });
  // The whole row opens what its name does, unless text is being selected.
  body.onclick = (event) => {
    if (event.target.closest("button, .place") || !getSelection().isCollapsed) return;
    const name = event.target.closest("tr")?.querySelector("button");
    name?.focus();
    name?.click();
  };
  fold.onclick = () => {
    isFolded = !isFolded;
    update();
    if (isFolded) fold.scrollIntoView({ block: "nearest" });
  };
  filter?.addEventListener("input", update);
  addEventListener("resize", fit);
  update();
}

document.querySelectorAll(".listing").forEach(setUpTable);

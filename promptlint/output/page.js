"use strict";
// Names come from users' source, so they only ever reach the page through textContent.

const TITLE_HEIGHT = 21;
const INSET = 3;

function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

// A squarified layout: fill a strip along the shorter side for as long as that makes its boxes squarer.
function layOut(parts, { x, y, width, height }) {
  const scale = (width * height) / parts.reduce((sum, part) => sum + part.tokens, 0);
  const areas = parts.map((part) => part.tokens * scale);
  const boxes = [];
  for (let start = 0, end; start < parts.length; start = end) {
    const side = Math.min(width, height);
    const worst = (sum, last) => Math.max((side ** 2 * areas[start]) / sum ** 2, sum ** 2 / (side ** 2 * areas[last]));
    let sum = areas[start];
    for (end = start + 1; end < parts.length && worst(sum + areas[end], end) <= worst(sum, end - 1); end++) {
      sum += areas[end];
    }
    const thickness = sum / side;
    const upright = width >= height;
    let along = 0;
    for (const area of areas.slice(start, end)) {
      const length = area / thickness;
      boxes.push(
        upright
          ? { x, y: y + along, width: thickness, height: length }
          : { x: x + along, y, width: length, height: thickness },
      );
      along += length;
    }
    if (upright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return boxes;
}

function setUpTreemap(root) {
  const [map, trail, pointed] = ["map", "trail", "pointed"].map((id) => document.getElementById(id));
  let shown;

  function drawParts(path, area) {
    const parts = path.at(-1).parts;
    layOut(parts, area).forEach((box, index) => drawBox([...path, parts[index]], box));
  }

  function drawBox(path, { x, y, width, height }) {
    if (width < 2 || height < 2) return;
    const part = path.at(-1);
    const open = part.parts.length > 0 && width > 110 && height > 70;
    const box = element("button", "");
    box.className = `box ${part.kind}${open ? " open" : ""}`;
    Object.assign(box.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    // A zero-width space lets a long name wrap after each underscore.
    if (width > 34 && height > 19) box.append(element("span", part.name.replaceAll("_", "_\u200b")));
    box.style.setProperty("--lines", Math.max(1, Math.floor((height - 22) / 16)));
    if (width > 34 && height > 37) box.append(element("span", part.label));
    const share = ((100 * part.tokens) / shown.at(-1).tokens).toFixed(1);
    const names = path.slice(1).map((each) => each.name);
    box.title = `${names.join(" / ")}: ${part.label} tokens, ${share}% of this view`;
    box.onmouseenter = box.onfocus = () => (pointed.textContent = box.title);
    box.onclick = () => show(part.parts.length ? path : path.slice(0, -1));
    map.append(box);
    if (open) {
      const inside = { width: width - 2 * INSET, height: height - TITLE_HEIGHT - INSET };
      drawParts(path, { x: x + INSET, y: y + TITLE_HEIGHT, ...inside });
    }
  }

  function show(path) {
    shown = path;
    const steps = path.map((part, index) => {
      const step = element("button", index === path.length - 1 ? `${part.name} (${part.label} tokens)` : part.name);
      step.onclick = () => show(path.slice(0, index + 1));
      return step;
    });
    trail.replaceChildren(...steps);
    map.replaceChildren();
    drawParts(path, { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight });
  }

  show(root.parts.length === 1 && root.parts[0].parts.length ? [root, root.parts[0]] : [root]);
  addEventListener("resize", () => show(shown));
}

function setUpTable(table) {
  const body = table.tBodies[0];
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const numeric = header.classList.contains("number");
    const compare = numeric
      ? (a, b) => a.dataset.value - b.dataset.value
      : (a, b) => a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    header.onclick = () => {
      const current = header.getAttribute("aria-sort");
      const descending = current ? current === "ascending" : numeric;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", descending ? "descending" : "ascending");
      const rows = [...body.rows].sort((a, b) => (descending ? -1 : 1) * compare(a.cells[column], b.cells[column]));
      body.append(...rows);
    };
  });
  table.closest("section").querySelector("input")?.addEventListener("input", (event) => {
    const wanted = event.target.value.toLowerCase();
    for (const row of body.rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });
}

const weights = document.getElementById("weights");
if (weights) setUpTreemap(JSON.parse(weights.textContent));
document.querySelectorAll("table").forEach(setUpTable);

// Draws the treemap of tokens, which can be searched and entered.

const TITLE_HEIGHT = 21;
const LINE_HEIGHT = 16;
const CHARACTER_WIDTH = 7;
const BOLD_WIDTH = 7.8;
const INSET = 3;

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

function fullName(part) {
  return part.where ? `${part.name} (${part.where})` : part.name;
}

// A name that is too long for its box loses its middle, since names that look alike differ in their end.
function fittedName(part, room) {
  const name = fullName(part);
  if (name.length <= room) return name;
  const [first, ...rest] = part.where || part.kind === "section" ? [] : name.split("_");
  for (let dropped = 1; dropped < rest.length; dropped++) {
    const shorter = `${first}\u2026${rest.slice(dropped).join("_")}`;
    if (shorter.length <= room) return shorter;
  }
  let end = part.kind === "section" ? 0 : Math.floor((2 * room) / 3);
  if (part.where) end = Math.min(end, name.length - name.lastIndexOf(":"));
  return `${name.slice(0, room - end - 1)}\u2026${name.slice(name.length - end)}`;
}

function captions(part, width, height, open) {
  const columns = Math.floor((width - 8) / (open ? BOLD_WIDTH : CHARACTER_WIDTH));
  const lines = open ? 1 : Math.floor((height - 4) / LINE_HEIGHT);
  const length = fullName(part).length;
  if (!lines || columns < Math.min(6, length)) return [];
  // The name comes first: the tokens are only shown in room that it leaves. Wrapped lines are never quite full.
  const room = (count) => columns + Math.floor(0.7 * columns * (count - 1));
  const hasLabel = open
    ? columns > length + part.label.length
    : columns >= part.label.length && lines > 1 && (lines > 3 || room(lines - 1) >= length);
  const nameLines = open ? 1 : lines - hasLabel;
  // A zero-width space lets a long name wrap after each underscore.
  const name = element("span", fittedName(part, room(nameLines)).replace(/[_\u2026]/g, "$&\u200b"));
  name.style.setProperty("--lines", nameLines);
  return hasLabel ? [name, element("span", part.label)] : [name];
}

// The part with only what matches left in it, or null.
function matching(part, words) {
  if (words.every((word) => fullName(part).toLowerCase().includes(word))) return { ...part, matches: 1 };
  return withMatchingParts(part, words);
}

function withMatchingParts(part, words) {
  const parts = part.parts.map((inner) => matching(inner, words)).filter(Boolean);
  if (!parts.length) return null;
  const sum = (key) => parts.reduce((total, inner) => total + inner[key], 0);
  parts.sort((a, b) => b.tokens - a.tokens);
  const tokens = sum("tokens");
  return { ...part, parts, tokens, matches: sum("matches"), label: `~${tokens.toLocaleString("en")}` };
}

function setUpTreemap(root) {
  const [map, trail, pointed, search] = elementsById("map", "trail", "pointed", "map-search");
  const resetTabStop = asOneTabStop(map, "button");
  const hasDetails = (part) => document.getElementById(part.opens);
  let shown;
  let drawnWidth;

  function drawParts(path, area) {
    const parts = path.at(-1).parts;
    layOut(parts, area).forEach((box, index) => drawBox([...path, parts[index]], box));
  }

  function drawBox(path, { x, y, width, height }) {
    if (width < 2 || height < 2) return;
    const part = path.at(-1);
    // Three levels at a time leave room for names. A search shows all the way to what it found.
    const isNear = path.length - shown.length < 3 || part.parts.some((inner) => inner.matches);
    const open = isNear && part.parts.length > 0 && width > 110 && height > 70;
    // A section has the colour of its prompt.
    const kind = part.kind === "section" ? path.at(-2).kind : part.kind;
    const box = element("button", "", `box ${kind}${open ? " open" : ""}`);
    Object.assign(box.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    box.append(...captions(part, width, height, open));
    const share = ((100 * part.tokens) / shown.at(-1).tokens).toFixed(1);
    const names = path.slice(1).map(fullName).join(" / ");
    box.title = box.ariaLabel = `${names}: ${part.label} tokens, ${share}% of this view`;
    box.onmouseenter = box.onfocus = () => (pointed.textContent = box.title);
    const owner = path.findLast(hasDetails);
    if (part.parts.length) box.onclick = () => enter(path);
    else if (owner) box.dataset.opens = owner.opens;
    map.append(box);
    if (open) {
      const inside = { width: width - 2 * INSET, height: height - TITLE_HEIGHT - INSET };
      drawParts(path, { x: x + INSET, y: y + TITLE_HEIGHT, ...inside });
    }
  }

  function show(path) {
    [shown, drawnWidth] = [path, map.clientWidth];
    const steps = path.slice(0, -1).map((part, index) => {
      const step = element("button", fullName(part), "link");
      step.onclick = () => enter(path.slice(0, index + 1));
      return step;
    });
    steps.push(element("b", `${fullName(path.at(-1))}: ${path.at(-1).label} tokens`));
    const owner = path.findLast(hasDetails);
    if (owner) {
      steps.push(element("button", `Details of ${owner.name}`, "link aside"));
      steps.at(-1).dataset.opens = owner.opens;
    }
    trail.replaceChildren(...steps);
    map.replaceChildren();
    if (path.at(-1).parts.length) drawParts(path, { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight });
    resetTabStop();
  }

  // What had the focus is drawn anew, so the focus needs a place to go.
  function enter(path) {
    show(path);
    map.firstChild?.focus({ preventScroll: true });
  }

  function start() {
    const words = searchWords(search);
    const found = words.length ? withMatchingParts(root, words) : root;
    const path = [found ?? { ...root, parts: [], label: "0" }];
    while (path.at(-1).parts.length === 1 && path.at(-1).parts[0].parts.length) path.push(path.at(-1).parts[0]);
    show(path);
    if (!found) map.append(element("p", `No name matches "${search.value.trim()}".`, "note"));
    if (!words.length) pointed.textContent = "Point at a box for its full name and share.";
    else pointed.textContent = `${found?.matches ?? "None"} found.`;
  }

  map.addEventListener("keydown", (event) => event.key === "Escape" && shown.length > 1 && enter(shown.slice(0, -1)));
  search.oninput = start;
  addEventListener("resize", () => map.clientWidth !== drawnWidth && map.querySelector(".box") && show(shown));
  start();
}

if (document.getElementById("weights")) setUpTreemap(JSON.parse(document.getElementById("weights").textContent));

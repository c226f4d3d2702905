// Installs the extension in real VS Code (code-server, in headless Chromium), and uses it as a person would.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const extension = resolve("../../lsp/vscode");
const { chromium } = createRequire(`${extension}/`)("playwright-core");
const [state] = process.argv.slice(2);
const project = `${state}/project`;
const which = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();
const read = (file) => readFileSync(file, "utf8");
const passed = (step) => console.log(`vscode: ${step}`);

const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.activityBar.location": "hidden",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "breadcrumbs.enabled": false,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
};

function configure(settings, folder = `${project}/.vscode`) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/settings.json`, JSON.stringify(settings));
}

/** Puts the server in the workspace's .venv, behind a script that counts its starts. */
function installServer() {
  mkdirSync(`${project}/.venv/bin`, { recursive: true });
  const script = `#!/bin/sh\necho >> "${state}/starts"\nexec "${which("promptlint-lsp")}"\n`;
  writeFileSync(`${project}/.venv/bin/promptlint-lsp`, script, { mode: 0o755 });
  return () => (existsSync(`${state}/starts`) ? read(`${state}/starts`).length : 0);
}

function startCodeServer() {
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: `${state}/share` };
  const folders = [`--config=${state}/config.yaml`, `--user-data-dir=${state}/data`, `--extensions-dir=${state}/ext`];
  const offline = ["--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  execFileSync("code-server", [...folders, "--install-extension", `${extension}/promptlint.vsix`], { env });
  const server = spawn("code-server", [...folders, ...offline, "--auth=none"], { env, detached: true });
  process.on("exit", () => process.kill(-server.pid));
  server.stderr.resume();
  return new Promise((found, failed) => {
    server.on("exit", () => failed(new Error("code-server ended")));
    server.stdout.on("data", (line) => {
      const address = String(line).match(/listening on http:\/\/(127\.0\.0\.1:\d+)/);
      if (address) found(address[1]);
    });
  });
}

async function openPage(browser, host) {
  const options = { viewport: { width: 1080, height: 680 }, deviceScaleFactor: 1.5, locale: "en-US" };
  const context = await browser.newContext(options);
  const isOutside = (url) => url.hostname !== "127.0.0.1";
  await context.route(isOutside, (route) => route.abort());
  await context.routeWebSocket(isOutside, (socket) => socket.close());
  const page = await context.newPage();
  page.setDefaultTimeout(45_000);
  const payload = JSON.stringify([["openFile", `vscode-remote://${host}${project}/agent.py`]]);
  await page.goto(`http://${host}/?${new URLSearchParams({ folder: project, payload })}`);
  return page;
}

/** What a person sees and does. */
function workbench(page) {
  const command = async (title) => {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(`>${title}`);
    await page.locator(".quick-input-list .monaco-list-row", { hasText: title }).first().click();
  };
  return {
    page,
    command,
    squiggle: page.locator(".squiggly-warning"),
    lens: page.locator(".codelens-decoration", { hasText: /tokens\son\severy\srequest\s·\sat\sleast\s~?\$/ }),
    hints: page.locator('.view-line span[class*="dyn-rule"]', { hasText: /\d\stokens/ }),
    total: page.locator(".statusbar-item", { hasText: /\d tokens/ }),
    status: (text) => page.locator(".statusbar-item", { hasText: text }),
    notice: (text) => page.locator(".notification-list-item", { hasText: text }).first(),
    tab: (text) => page.locator(".tab", { hasText: text }),
    webview: () => page.locator("iframe.webview:visible").last().contentFrame().frameLocator("#active-frame"),
    async pointAt(locator) {
      const box = await locator.first().boundingBox();
      await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2, { steps: 3 });
    },
    async save() {
      await page.locator(".tab.dirty").waitFor();
      await page.keyboard.press("Control+s");
      await page.locator(".tab.dirty").waitFor({ state: "detached" });
    },
    async picture(name) {
      if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
    },
  };
}

async function trust({ page, command, status }) {
  await page.locator(".view-line", { hasText: "SYSTEM_PROMPT" }).first().waitFor();
  await status("Restricted Mode").waitFor();
  // Nothing shows that an extension has not started, so it gets time to.
  await page.waitForTimeout(10_000);
  assert.equal(starts(), 0);
  passed("nothing runs in an untrusted workspace");
  await command("Manage Workspace Trust");
  await page.locator(".workspace-trust-editor .monaco-button", { hasText: /^Trust/ }).first().click();
  await status("Restricted Mode").waitFor({ state: "detached" });
  await page.locator(".monaco-modal-editor-block .codicon-close").first().click();
  await command("View: Toggle Primary Side Bar Visibility");
}

async function marks({ page, squiggle, lens, hints, total, pointAt, picture }) {
  await Promise.all([squiggle.waitFor(), lens.waitFor(), hints.nth(1).waitFor(), total.waitFor()]);
  await page.locator(".squiggly-inline-unnecessary").first().waitFor();
  passed("the diagnostic, faded text, hints, lens and total");
  await pointAt(squiggle);
  await page.locator(".monaco-hover td", { hasText: "customer_email" }).waitFor();
  await picture("hover");
  passed("the hover");
}

async function rulePage({ page, command, tab, webview, picture }) {
  rmSync(`${process.env.PROMPTLINT_CACHE_DIR}/rules`, { recursive: true });
  await page.locator(".monaco-hover a", { hasText: "redundant-schema" }).first().click();
  await webview().locator("h2", { hasText: "redundant-schema" }).waitFor();
  await picture("rule");
  await tab("redundant-schema").locator(".codicon-close").click();
  await command("View: Focus First Editor Group");
  passed("the rule's page, rendered, with the cache deleted");
}

async function offerTrim({ page, squiggle, pointAt }) {
  await pointAt(squiggle);
  await page.mouse.down();
  await page.mouse.up();
  await page.locator('.lightBulbWidget, [class*="codicon-gutter-lightbulb"]').filter({ visible: true }).first().waitFor();
  await page.keyboard.press("Control+.");
  await page.locator(".action-widget .monaco-list-row.focused", { hasText: /−\d+ tokens: trim/ }).waitFor();
}

async function trim(editor) {
  const { page, squiggle, lens, save, picture } = editor;
  const before = await lens.textContent();
  await offerTrim(editor);
  await picture("vscode");
  await page.keyboard.press("Enter");
  await squiggle.waitFor({ state: "detached" });
  await lens.filter({ hasNotText: before }).waitFor();
  await save();
  assert.equal(read(`${project}/agent.py`), read("trimmed.py"));
  passed("the trim");

  configure({ "editor.codeActionsOnSave": { "source.fixAll.promptlint": "explicit" }, "promptlint.codeLens": false });
  await lens.waitFor({ state: "detached" });
  await page.keyboard.press("Control+z");
  await squiggle.waitFor();
  await save();
  assert.equal(read(`${project}/agent.py`), read("trimmed.py"));
  configure({});
  passed("settings, and fix on save");
}

async function halfTyped({ page, command, hints, picture }) {
  const before = await hints.first().textContent();
  await page.locator(".view-line", { hasText: '"find_orders"' }).click();
  await page.keyboard.press("End");
  await page.keyboard.type(" = ");
  await hints.filter({ hasText: "(stale)" }).waitFor();
  await page.locator(".view-line", { hasText: /within\s30\sdays/ }).click();
  await page.keyboard.press("End");
  await page.keyboard.insertText(" Helmets cannot be returned.");
  await hints.filter({ hasNotText: before }).filter({ hasNotText: "(stale)" }).waitFor();
  await picture("half-typed");
  await command("File: Revert File");
  await hints.filter({ hasText: "(stale)" }).waitFor({ state: "detached" });
  passed("half-typed code");
}

async function report({ page, command, tab, status, webview, picture }) {
  const background = () => webview().locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
  await command("promptlint: Open Report");
  await webview().locator("h1", { hasText: "project" }).waitFor();
  await picture("report");
  const dark = await background();
  writeFileSync(`${project}/later.py`, 'SYSTEM_PROMPT = "You are a patient mechanic. Answer briefly."\n');
  await page.waitForTimeout(3000);
  await command("promptlint: Open Report");
  await webview().locator('[data-path="later.py"]').first().waitFor({ state: "attached" });
  assert.equal(await tab("promptlint report").count(), 1);

  configure({ "workbench.colorTheme": "Default Light Modern" });
  await webview().locator('html[data-theme="light"]').waitFor();
  assert.notEqual(await background(), dark);
  const place = webview().locator('[data-path="agent.py"]:visible').first();
  const line = await place.getAttribute("data-line");
  await place.click();
  await status(`Ln ${line}, Col 1`).waitFor();
  await picture("report-light");
  await tab("promptlint report").locator(".codicon-close").click();
  passed("the report: one tab, the theme, and links to the source");
}

async function badConfig({ page, command, status, total, picture }) {
  writeFileSync(`${project}/promptlint.toml`, '# Ours.\nmodle = "gpt-4o"\n');
  await status("bad config").waitFor();
  await command("Notifications: Clear All Notifications");
  await status("bad config").click();
  await Promise.all([status("Ln 2, Col 1").waitFor(), page.locator(".squiggly-error").waitFor()]);
  await picture("bad-config");
  writeFileSync(`${project}/promptlint.toml`, "");
  await status("bad config").waitFor({ state: "hidden" });
  await command("View: Close Editor");
  await total.waitFor();
  passed("a bad config");
}

async function badServer({ command, status, notice, total, picture }) {
  const off = status("promptlint is off");
  await command("promptlint: Restart Server");
  await total.waitFor({ state: "hidden" });
  await total.waitFor();
  assert.equal(starts(), 2);

  configure({ "promptlint.serverPath": "/nowhere/promptlint-lsp" });
  await notice("pip install .").waitFor();
  await command("Notifications: Clear All Notifications");
  await off.click();
  await notice("pip install .").waitFor();
  passed("advice when there is no server");

  const impostor = `${state}/impostor`;
  writeFileSync(impostor, "#!/bin/sh\nexec sleep 600\n", { mode: 0o755 });
  configure({ "promptlint.serverPath": impostor });
  await notice("gave no answer").waitFor();
  await off.waitFor();
  await picture("no-server");
  await command("promptlint: Restart Server");
  await off.waitFor({ state: "hidden" });
  // While that one still hangs.
  writeFileSync(impostor, "#!/bin/sh\nexit 3\n");
  await command("promptlint: Restart Server");
  await notice("ended with code 3").waitFor();
  configure({});
  await total.waitFor();
  await off.waitFor({ state: "hidden" });
  passed("a path that is not the server, and the way back");
}

async function notebook(editor) {
  const { page, command, squiggle, lens, hints, total, status, webview, save, picture } = editor;
  const book = (script) => {
    const cell = (source) => ({ cell_type: "code", execution_count: null, metadata: {}, outputs: [], source });
    const cells = ["%pip install anthropic", ...read(script).trim().split(/\n{3}/)].map(cell);
    return { cells, metadata: { language_info: { name: "python" } }, nbformat: 4, nbformat_minor: 2 };
  };
  const sources = ({ cells }) => cells.map((cell) => [cell.source].flat().join(""));
  writeFileSync(`${project}/book.ipynb`, JSON.stringify(book("agent.py")));
  await command("View: Close All Editors");
  await page.setViewportSize({ width: 1080, height: 860 });
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(`${project}/book.ipynb`);
  await page.locator(".quick-input-list .monaco-list-row", { hasText: "book.ipynb" }).first().click();
  await Promise.all([squiggle.waitFor(), lens.waitFor(), hints.nth(1).waitFor(), total.waitFor()]);
  await offerTrim(editor);
  await picture("notebook");
  await page.keyboard.press("Enter");
  await squiggle.waitFor({ state: "detached" });
  await save();
  assert.deepEqual(sources(JSON.parse(read(`${project}/book.ipynb`))), sources(book("trimmed.py")));
  await command("promptlint: Open Report");
  await webview().locator('[data-path="book.ipynb"][data-cell="3"]:visible').first().click();
  await status("Cell 3 of 3").waitFor();
  passed("a notebook, and the report's link to its cell");
}

configure(SETTINGS, `${state}/data/User`);
configure({});
const starts = installServer();
const host = await startCodeServer();
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? which("chromium"),
  args: [
    ...["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"],
    ...["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  ],
});
const editor = workbench(await openPage(browser, host));
try {
  const steps = [trust, marks, rulePage, trim, halfTyped, badConfig, badServer, report, notebook];
  for (const step of steps) await step(editor);
} catch (error) {
  console.error(error);
  await editor.picture("failure");
  process.exitCode = 1;
}
await browser.close();
process.exit();

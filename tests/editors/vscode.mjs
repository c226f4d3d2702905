// Installs the extension in real VS Code (code-server, in headless Chromium), and uses it as a person would.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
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
  const context = await browser.newContext({ ...options, serviceWorkers: "block" });
  const isOutside = (url) => url.hostname !== "127.0.0.1";
  await context.route(isOutside, (route) => route.abort());
  await context.routeWebSocket(isOutside, (socket) => socket.close());
  const page = await context.newPage();
  page.setDefaultTimeout(45_000);
  const payload = JSON.stringify([["openFile", `vscode-remote://${host}${project}/agent.py`]]);
  await page.goto(`http://${host}/?${new URLSearchParams({ folder: project, payload })}`);
  return page;
}

async function drive(page, starts) {
  const squiggle = page.locator(".squiggly-warning");
  const lens = page.locator(".codelens-decoration", { hasText: /tokens\son\severy\srequest\s·\s\$/ });
  const hints = page.locator('.view-line span[class*="dyn-rule"]', { hasText: /\d\stokens/ });
  const total = page.locator(".statusbar-item", { hasText: /\d tokens/ });
  const command = async (title) => {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(`>${title}`);
    await page.locator(".quick-input-list .monaco-list-row", { hasText: title }).first().click();
  };
  const save = async () => {
    await page.locator(".tab.dirty").waitFor();
    await page.keyboard.press("Control+s");
    await page.locator(".tab.dirty").waitFor({ state: "detached" });
    assert.equal(read(`${project}/agent.py`), read("trimmed.py"));
  };

  await page.locator(".view-line", { hasText: "SYSTEM_PROMPT" }).first().waitFor();
  await page.locator(".statusbar-item", { hasText: "Restricted Mode" }).waitFor();
  // Nothing shows that an extension has not started, so it gets time to.
  await page.waitForTimeout(10_000);
  assert.equal(starts(), 0);
  passed("nothing runs in an untrusted workspace");
  await command("Manage Workspace Trust");
  await page.locator(".workspace-trust-editor .monaco-button", { hasText: /^Trust/ }).first().click();
  await page.locator(".statusbar-item", { hasText: "Restricted Mode" }).waitFor({ state: "detached" });
  await page.locator(".monaco-modal-editor-block .codicon-close").first().click();
  await command("View: Toggle Primary Side Bar Visibility");

  await Promise.all([squiggle.waitFor(), lens.waitFor(), hints.nth(1).waitFor(), total.waitFor()]);
  await page.locator(".squiggly-inline-unnecessary").first().waitFor();
  passed("the diagnostic, faded text, hints, lens and total");

  const before = await lens.textContent();
  const box = await squiggle.boundingBox();
  await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2);
  await page.locator(".monaco-hover td", { hasText: "customer_email" }).waitFor();
  passed("the hover");
  await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
  await page.locator('.lightBulbWidget, [class*="codicon-gutter-lightbulb"]').first().waitFor();
  await page.keyboard.press("Control+.");
  await page.locator(".action-widget .monaco-list-row.focused", { hasText: /Trim.*: −\d+ tokens/ }).waitFor();
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  await page.keyboard.press("Enter");
  await squiggle.waitFor({ state: "detached" });
  await lens.filter({ hasNotText: before }).waitFor();
  await save();
  passed("the trim");

  configure({ "editor.codeActionsOnSave": { "source.fixAll.promptlint": "explicit" }, "promptlint.codeLens": false });
  await lens.waitFor({ state: "detached" });
  await page.keyboard.press("Control+z");
  await squiggle.waitFor();
  await save();
  passed("settings, and fix on save");

  await command("promptlint: Restart Server");
  await total.waitFor({ state: "hidden" });
  await total.waitFor();
  assert.equal(starts(), 2);
  await command("promptlint: Open Report");
  await page.locator(".tab", { hasText: "promptlint report" }).waitFor();
  passed("the commands");

  configure({ "promptlint.serverPath": "/nowhere/promptlint-lsp" });
  await page.locator(".notification-list-item", { hasText: "pip install ." }).waitFor();
  passed("advice when there is no server");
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
const page = await openPage(browser, host);
try {
  await drive(page, starts);
} catch (error) {
  console.error(error);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  process.exitCode = 1;
}
await browser.close();
process.exit();

// Starts the language server, and adds the commands. VS Code activates this in trusted workspaces only.
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { configuredServer, findServer, pythonEnvironments } from "./locate";
import { Status, Total } from "./status";

// By name, not by language: VS Code knows no TOML, and gives agents' Markdown files languages of their own.
const FILES = [
  "**/*.{py,yaml,yml,json,jsonc,toml,md,mdc,txt,j2,jinja,jinja2,prompt,prompty,tmpl}",
  "**/.cursorrules",
];
const HOW_TO_INSTALL =
  "In a clone of promptlint, run `pip install .` with the selected Python environment, " +
  "or set promptlint.serverPath. (The promptlint on PyPI is an unrelated project.)";

let client: LanguageClient | undefined;
let restarts = Promise.resolve();

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const status = new Status(context);
  const log = vscode.window.createOutputChannel("promptlint", { log: true });
  const environments = await pythonEnvironments();
  // One at a time, so that two quick triggers cannot leave two servers.
  const restart = () => (restarts = restarts.then(() => start(findServer(environments), status, log)));

  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("promptlint.restart", restart),
    vscode.commands.registerCommand("promptlint.openReport", openReport),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("promptlint.serverPath")) {
        void restart();
      } else if (change.affectsConfiguration("promptlint")) {
        void client?.sendNotification("workspace/didChangeConfiguration", { settings: { promptlint: options() } });
      }
    }),
  );
  if (environments) {
    context.subscriptions.push(environments.onDidChangeActiveEnvironmentPath(restart));
  }
  await restart();
}

export async function deactivate(): Promise<void> {
  const old = client;
  client = undefined;
  // Stopping fails if the server has already died.
  await old?.dispose().catch(() => undefined);
}

async function start(command: string | undefined, status: Status, log: vscode.LogOutputChannel): Promise<void> {
  await deactivate();
  status.clear();
  if (!command) {
    void explainMissingServer();
    return;
  }
  log.info(`Running ${command}`);
  client = new LanguageClient(
    "promptlint",
    "promptlint",
    { command },
    {
      documentSelector: FILES.map((pattern) => ({ scheme: "file", pattern })),
      initializationOptions: options,
      outputChannel: log,
    },
  );
  client.onNotification("promptlint/total", (total: Total) => status.set(total));
  // The client shows the user why a start failed.
  await client.start().catch((error) => log.error(error));
}

function options(): object {
  const settings = vscode.workspace.getConfiguration("promptlint");
  return Object.fromEntries(["inlayHints", "codeLens", "debounce"].map((name) => [name, settings.get(name)]));
}

async function explainMissingServer(): Promise<void> {
  const problem = configuredServer() ? "promptlint.serverPath names no file." : "promptlint-lsp was not found.";
  const choice = await vscode.window.showWarningMessage(`${problem} ${HOW_TO_INSTALL}`, "Try Again", "Open Settings");
  if (choice === "Try Again") {
    await vscode.commands.executeCommand("promptlint.restart");
  } else if (choice) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "promptlint.serverPath");
  }
}

async function openReport(): Promise<void> {
  const running = client;
  if (!running) {
    return explainMissingServer();
  }
  const active = vscode.window.activeTextEditor?.document.uri;
  const uri = active?.scheme === "file" ? active : vscode.workspace.workspaceFolders?.[0]?.uri;
  if (!uri) {
    void vscode.window.showInformationMessage("Open a file or a folder for promptlint to report on.");
    return;
  }
  const html = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "promptlint: writing the report" },
    () => running.sendRequest<string>("promptlint/report", { uri: uri.toString() }),
  );
  // The page is self-contained, and its own content security policy admits only its own script.
  const abilities = { enableScripts: true, localResourceRoots: [] };
  const panel = vscode.window.createWebviewPanel("promptlint", "promptlint report", vscode.ViewColumn.Beside, abilities);
  panel.webview.html = html;
}

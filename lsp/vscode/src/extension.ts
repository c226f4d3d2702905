// Keeps a language server running, and adds the commands. VS Code activates this in trusted workspaces only.
import * as vscode from "vscode";
import { configuredServer, findServer, pythonEnvironments } from "./locate";
import { Report } from "./report";
import { linkToRulePages, registerRulePages } from "./rules";
import { Server } from "./server";
import { Problem, Status, Total } from "./status";

// By name, not by language: VS Code knows no TOML, and gives agents' Markdown files languages of their own.
const FILES = [
  "**/*.{py,yaml,yml,json,jsonc,toml,md,mdc,txt,j2,jinja,jinja2,prompt,prompty,tmpl}",
  "**/*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}",
  "**/.cursorrules",
];
const NOTEBOOK_CELLS = { notebook: { scheme: "file", pattern: "**/*.ipynb" }, language: "python" };
const HOW_TO_INSTALL =
  "In a clone of promptlint, run `pip install .` with the selected Python environment, " +
  "or set promptlint.serverPath. (The promptlint on PyPI is an unrelated project.)";
const RESTARTS_AFTER_CRASH = 3;

let server: Server | undefined;
/** Why there is no server. */
let failure = "";

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const status = new Status(context);
  const report = new Report();
  const log = vscode.window.createOutputChannel("promptlint", { log: true });
  const environments = await pythonEnvironments();
  const restart = () => void run(findServer(environments), status, log);

  context.subscriptions.push(
    log,
    registerRulePages(() => server?.client),
    vscode.commands.registerCommand("promptlint.restart", restart),
    vscode.commands.registerCommand("promptlint.showLog", () => log.show()),
    vscode.commands.registerCommand("promptlint.explain", explainFailure),
    vscode.commands.registerCommand("promptlint.openReport", () => (server ? report.open(server) : explainFailure())),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("promptlint.serverPath")) {
        restart();
      } else if (change.affectsConfiguration("promptlint")) {
        const settings = { promptlint: options() };
        void server?.client.sendNotification("workspace/didChangeConfiguration", { settings });
      }
    }),
  );
  if (environments) {
    context.subscriptions.push(environments.onDidChangeActiveEnvironmentPath(restart));
  }
  restart();
}

export async function deactivate(): Promise<void> {
  const old = server;
  server = undefined;
  await old?.stop();
}

/** Takes over from any earlier server without waiting for it, since that one may hang. */
async function run(command: string | undefined, status: Status, log: vscode.LogOutputChannel, crashes = 0) {
  const fail = (reason: string) => {
    void deactivate();
    failure = reason;
    log.error(reason);
    status.off(reason);
    void explainFailure();
  };
  if (!command) {
    const problem = configuredServer() ? "promptlint.serverPath names no file." : "promptlint-lsp was not found.";
    return fail(`${problem} ${HOW_TO_INSTALL}`);
  }
  void deactivate();
  status.starting();
  log.info(`Running ${command}`);
  let started: Server;
  try {
    started = server = connect(command, status, log);
  } catch (error) {
    return fail(`${command} could not be run (${error}).`);
  }
  const fault = await started.start();
  if (server !== started) {
    return;
  }
  if (fault) {
    return fail(`${command} ${fault}. It has to be promptlint-lsp, which is installed beside promptlint.`);
  }
  status.running([]);
  const end = await started.ended;
  if (server === started) {
    await (crashes < RESTARTS_AFTER_CRASH ? run(command, status, log, crashes + 1) : fail(`${command} ${end}.`));
  }
}

function connect(command: string, status: Status, log: vscode.LogOutputChannel): Server {
  const made = new Server(command, {
    documentSelector: [...FILES.map((pattern) => ({ scheme: "file", pattern })), NOTEBOOK_CELLS],
    initializationOptions: options,
    middleware: { handleDiagnostics: linkToRulePages },
    outputChannel: log,
  });
  made.client.onNotification("promptlint/total", (total: Total) => {
    if (server === made) status.setTotal(total);
  });
  made.client.onNotification("promptlint/status", ({ problems }: { problems: Problem[] }) => {
    if (server === made) status.running(problems);
  });
  return made;
}

function options(): object {
  const settings = vscode.workspace.getConfiguration("promptlint");
  return Object.fromEntries(["inlayHints", "codeLens", "debounce"].map((name) => [name, settings.get(name)]));
}

async function explainFailure(): Promise<void> {
  const choices: Record<string, [string, ...string[]]> = {
    "Try Again": ["promptlint.restart"],
    "Open Settings": ["workbench.action.openSettings", "promptlint.serverPath"],
    "Show Log": ["promptlint.showLog"],
  };
  // A notification would make a link of `[text](command:…)` in a path.
  const choice = await vscode.window.showWarningMessage(failure.replaceAll("](", "] ("), ...Object.keys(choices));
  if (choice) {
    await vscode.commands.executeCommand(...choices[choice]);
  }
}

// The status bar: the active file's total, and an item that stays for as long as something is not being checked.
import * as vscode from "vscode";

/** The server's `promptlint/total` notification. */
export interface Total {
  uri: string;
  total: string;
  summary: string;
}

/** An entry of the server's `promptlint/status` notification. */
export interface Problem {
  message: string;
  uri?: string;
  line?: number;
}

export class Status {
  private readonly total = vscode.window.createStatusBarItem("total", vscode.StatusBarAlignment.Right, 100);
  private readonly health = vscode.window.createStatusBarItem("health", vscode.StatusBarAlignment.Right, 101);
  private readonly totals = new Map<string, Total>();

  constructor(context: vscode.ExtensionContext) {
    this.total.name = "promptlint tokens";
    this.total.command = "promptlint.openReport";
    this.health.name = "promptlint problems";
    context.subscriptions.push(
      this.total,
      this.health,
      vscode.window.onDidChangeActiveTextEditor(() => this.showTotal()),
      vscode.window.onDidChangeActiveNotebookEditor(() => this.showTotal()),
      vscode.workspace.onDidCloseNotebookDocument((notebook) => this.totals.delete(notebook.uri.toString())),
      vscode.workspace.onDidCloseTextDocument((document) => this.totals.delete(document.uri.toString())),
    );
  }

  setTotal(total: Total): void {
    this.totals.set(total.uri, total);
    this.showTotal();
  }

  starting(): void {
    this.clearTotals();
    this.showHealth("$(loading~spin) promptlint", "The server is starting. Click to restart it.", "promptlint.restart");
  }

  /** There is no server. */
  off(reason: string): void {
    this.clearTotals();
    this.showHealth("$(error) promptlint is off", reason, "promptlint.explain", "statusBarItem.errorBackground");
  }

  running(problems: Problem[]): void {
    if (!problems.length) {
      this.health.hide();
      return;
    }
    const [{ uri, line = 1 }] = problems;
    const selection = new vscode.Range(line - 1, 0, line - 1, 0);
    this.showHealth(
      `$(warning) promptlint: ${uri ? "bad config" : "check failed"}`,
      problems.map((problem) => problem.message).join("\n"),
      uri ? { title: "", command: "vscode.open", arguments: [vscode.Uri.parse(uri), { selection }] } : "promptlint.showLog",
      "statusBarItem.warningBackground",
    );
  }

  private showHealth(text: string, tooltip: string, command: string | vscode.Command, background?: string): void {
    const backgroundColor = background ? new vscode.ThemeColor(background) : undefined;
    Object.assign(this.health, { text, tooltip, command, backgroundColor }).show();
  }

  private clearTotals(): void {
    this.totals.clear();
    this.showTotal();
  }

  private showTotal(): void {
    const file = vscode.window.activeNotebookEditor?.notebook ?? vscode.window.activeTextEditor?.document;
    const active = this.totals.get(file?.uri.toString() ?? "");
    if (!active?.total) {
      this.total.hide();
      return;
    }
    this.total.text = `$(dashboard) ${active.total}`;
    this.total.tooltip = `${active.summary}\nClick for promptlint's report`;
    this.total.show();
  }
}

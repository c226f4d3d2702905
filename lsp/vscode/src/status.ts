// The active file's total, in the status bar.
import * as vscode from "vscode";

/** The server's `promptlint/total` notification. */
export interface Total {
  uri: string;
  total: string;
  summary: string;
}

export class Status {
  private readonly item = vscode.window.createStatusBarItem("total", vscode.StatusBarAlignment.Right, 100);
  private readonly totals = new Map<string, Total>();

  constructor(context: vscode.ExtensionContext) {
    this.item.name = "promptlint";
    this.item.command = "promptlint.openReport";
    context.subscriptions.push(
      this.item,
      vscode.window.onDidChangeActiveTextEditor(() => this.show()),
      vscode.workspace.onDidCloseTextDocument((document) => this.totals.delete(document.uri.toString())),
    );
  }

  set(total: Total): void {
    this.totals.set(total.uri, total);
    this.show();
  }

  clear(): void {
    this.totals.clear();
    this.show();
  }

  private show(): void {
    const active = this.totals.get(vscode.window.activeTextEditor?.document.uri.toString() ?? "");
    if (!active?.total) {
      this.item.hide();
      return;
    }
    this.item.text = `$(dashboard) ${active.total}`;
    this.item.tooltip = `${active.summary}\nClick for promptlint's report`;
    this.item.show();
  }
}

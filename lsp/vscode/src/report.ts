// The HTML report, in one tab, with the editor's colours and links to the source.
import { createHash } from "node:crypto";
import * as path from "node:path";
import * as vscode from "vscode";
import { Server } from "./server";

const STYLE = `
:root:root:root {
  --page: var(--vscode-editor-background);
  --card: var(--vscode-editorWidget-background);
  --ink: var(--vscode-editor-foreground);
  --faint: var(--vscode-descriptionForeground);
  --line: var(--vscode-contrastBorder, var(--vscode-panel-border));
  --link: var(--vscode-textLink-foreground);
  --focus: var(--vscode-focusBorder);
  --font: var(--vscode-font-family);
  --mono: var(--vscode-editor-font-family);
}
[data-path] { color: var(--link); cursor: pointer; }
[data-path]:hover { text-decoration: underline; }`;

const SCRIPT = `{
  const editor = acquireVsCodeApi();
  const followTheme = () => {
    document.documentElement.dataset.theme = /light/.test(document.body.dataset.vscodeThemeKind) ? "light" : "dark";
  };
  followTheme();
  new MutationObserver(followTheme).observe(document.body, { attributeFilter: ["data-vscode-theme-kind"] });
  for (const place of document.querySelectorAll("[data-path]")) {
    place.role = "link";
    // A table is one Tab stop, and the details of its rows have the same places.
    place.tabIndex = place.closest("main table") ? -1 : 0;
  }
  const open = (event) => {
    const place = event.target.closest("[data-path]");
    if (place && (event.type === "click" || event.key === "Enter")) {
      event.preventDefault();
      event.stopPropagation();
      const { path, line, cell } = place.dataset;
      editor.postMessage({ path, line: Number(line) || 1, cell: Number(cell) || 0 });
    }
  };
  document.addEventListener("click", open, true);
  document.addEventListener("keydown", open, true);
}`;

export class Report {
  private panel: vscode.WebviewPanel | undefined;
  /** What the page's relative paths start from. */
  private base = "";

  async open(server: Server): Promise<void> {
    const subject = await chooseSubject();
    if (!subject) {
      return;
    }
    const html = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: "promptlint: writing the report" },
      () => server.client.sendRequest<string>("promptlint/report", { uri: subject.toString() }),
    );
    this.base = server.folder;
    this.panel ??= this.newPanel();
    this.panel.webview.html = forEditor(html);
    this.panel.reveal();
  }

  private newPanel(): vscode.WebviewPanel {
    const options = { enableScripts: true, enableFindWidget: true, retainContextWhenHidden: true, localResourceRoots: [] };
    const panel = vscode.window.createWebviewPanel("promptlint", "promptlint report", vscode.ViewColumn.Beside, options);
    panel.onDidDispose(() => (this.panel = undefined));
    panel.webview.onDidReceiveMessage(async (place: { path: string; line: number; cell: number }) => {
      const viewColumn = panel.viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Beside : vscode.ViewColumn.One;
      const selection = new vscode.Range(place.line - 1, 0, place.line - 1, 0);
      const file = vscode.Uri.file(path.resolve(this.base, place.path));
      const notebook = place.cell ? await vscode.workspace.openNotebookDocument(file) : undefined;
      const target = notebook?.cellAt(place.cell - 1).document.uri ?? file;
      return vscode.commands.executeCommand("vscode.open", target, { viewColumn, selection });
    });
    return panel;
  }
}

/** The workspace's folder. Of several, that of the active file, or else the user's choice. With none, the file. */
async function chooseSubject(): Promise<vscode.Uri | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const active = (vscode.window.activeNotebookEditor?.notebook ?? vscode.window.activeTextEditor?.document)?.uri;
  if (folders.length > 1) {
    const own = active && vscode.workspace.getWorkspaceFolder(active);
    return (own ?? (await vscode.window.showWorkspaceFolderPick()))?.uri;
  }
  const files = [active, ...vscode.workspace.textDocuments.map((document) => document.uri)];
  const subject = folders[0]?.uri ?? files.find((uri) => uri?.scheme === "file");
  if (!subject) {
    void vscode.window.showInformationMessage("Open a file or a folder for promptlint to report on.");
  }
  return subject;
}

/** The page's content security policy admits scripts by their hashes, so ours is added to it. */
function forEditor(html: string): string {
  const hash = createHash("sha256").update(SCRIPT).digest("base64");
  const end = html.lastIndexOf("</body>");
  const page = `${html.slice(0, end)}<style>${STYLE}</style><script>${SCRIPT}</script>${html.slice(end)}`;
  return page.replace("script-src ", `script-src 'sha256-${hash}' `);
}

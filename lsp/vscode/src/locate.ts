// Finds the server's executable, without running anything.
import { statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

const WINDOWS = process.platform === "win32";
const EXECUTABLE = WINDOWS ? "promptlint-lsp.exe" : "promptlint-lsp";
const SCRIPTS = WINDOWS ? "Scripts" : "bin";

/** The part that we use of the Python extension's API. */
interface Environments {
  /** The path is that of an interpreter, or of an environment's folder. */
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

export async function pythonEnvironments(): Promise<Environments | undefined> {
  try {
    return (await vscode.extensions.getExtension("ms-python.python")?.activate())?.environments;
  } catch {
    return undefined;
  }
}

export function configuredServer(): string {
  return vscode.workspace.getConfiguration("promptlint").get("serverPath", "");
}

export function findServer(environments: Environments | undefined): string | undefined {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri);
  const onPath = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const configured = configuredServer();
  if (configured) {
    const root = folders[0]?.fsPath ?? homedir();
    const expanded = configured.replace(/^~(?=[\\/])/, homedir).replace("${workspaceFolder}", () => root);
    return [root, ...onPath].map((folder) => path.resolve(folder, expanded)).find(isFile);
  }
  const selected = (folders.length ? folders : [undefined])
    .map((folder) => environments?.getActiveEnvironmentPath(folder).path ?? "")
    .filter((python) => path.isAbsolute(python))
    .map((python) => (isFile(python) ? path.dirname(python) : python))
    .flatMap((folder) => [folder, path.join(folder, SCRIPTS)]);
  const local = folders.map((folder) => path.join(folder.fsPath, ".venv", SCRIPTS));
  return [...selected, ...local, ...onPath].map((folder) => path.join(folder, EXECUTABLE)).find(isFile);
}

function isFile(file: string): boolean {
  try {
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

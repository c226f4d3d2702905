// Rule pages, rendered. They come from the server each time, so that they need no file.
import * as vscode from "vscode";
import { LanguageClient, Middleware } from "vscode-languageclient/node";

const SCHEME = "promptlint-rule";
const OPEN_RULE = "promptlint.openRule";

export function registerRulePages(client: () => LanguageClient | undefined): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => client()?.sendRequest<string>("promptlint/rule", { name: uri.query }),
    }),
    vscode.commands.registerCommand(OPEN_RULE, (name: string) => {
      const page = vscode.Uri.from({ scheme: SCHEME, path: `/${name}.md`, query: name });
      return vscode.commands.executeCommand("markdown.showPreviewToSide", page);
    }),
  );
}

export const linkToRulePages: Middleware["handleDiagnostics"] = (uri, diagnostics, next) => {
  for (const diagnostic of diagnostics) {
    const name = typeof diagnostic.code === "object" ? diagnostic.code.value : diagnostic.code;
    if (name) {
      const target = vscode.Uri.from({ scheme: "command", path: OPEN_RULE, query: JSON.stringify([name]) });
      diagnostic.code = { value: name, target };
    }
  }
  next(uri, diagnostics);
};

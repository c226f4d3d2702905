// One run of the language server. The process is ours, not the client's, so that one that never answers can be ended.
import { ChildProcess, spawn } from "node:child_process";
import { homedir } from "node:os";
import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient, LanguageClientOptions } from "vscode-languageclient/node";

const START_SECONDS = 20;
const STOP_SECONDS = 2;

/** Its failures go to the log only, since we tell the user of them in our own words. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Server {
  readonly client: LanguageClient;
  /** The working directory. */
  readonly folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
  /** Gives the reason, once the process has ended or has failed to start. */
  readonly ended: Promise<string>;
  private readonly process: ChildProcess;

  constructor(command: string, options: LanguageClientOptions) {
    this.process = spawn(command, { cwd: this.folder, windowsHide: true });
    this.ended = new Promise((resolve) => {
      this.process.on("error", (error) => resolve(`could not be run (${error.message})`));
      this.process.on("exit", (code, signal) => resolve(`ended with ${signal ?? `code ${code}`}`));
    });
    this.client = new QuietClient("promptlint", "promptlint", async () => this.process, {
      ...options,
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
    });
  }

  /** Gives the reason if the process is not a working promptlint-lsp. */
  start(): Promise<string | undefined> {
    const answered = this.client.start().then(
      () => (this.client.initializeResult?.serverInfo?.name === "promptlint" ? undefined : "is another language server"),
      // An exit says more, and follows a closed connection closely.
      () => after(1, "gave no valid answer"),
    );
    return Promise.race([answered, this.ended, after(START_SECONDS, `gave no answer in ${START_SECONDS} seconds`)]);
  }

  async stop(): Promise<void> {
    if (this.client.isRunning()) {
      // This fails if the server has died or hangs.
      await this.client.dispose(STOP_SECONDS * 1000).catch(() => undefined);
      await Promise.race([this.ended, after(STOP_SECONDS, "")]);
    }
    this.process.stdin?.destroy();
    this.process.kill("SIGKILL");
  }
}

function after(seconds: number, value: string): Promise<string> {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000, value).unref());
}

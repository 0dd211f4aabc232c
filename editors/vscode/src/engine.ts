import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import { program } from "./settings";

const { t } = vscode.l10n;

const OWN_ID = "vscode";

export interface Request {
  id: string | number;
  command: string;
  [field: string]: unknown;
}

export interface Reply {
  id: string | number | null;
  code: number;
  msg?: string;
  data?: { ended?: boolean; edits?: Edit[] };
}

interface Edit {
  path: string;
  range: [vscode.Position, vscode.Position];
  newText: string;
}

/** The version of each file with unsaved changes, by its path. */
type Versions = Map<string, number>;

/** `stoker rpc` for one project. It sees unsaved text, and its edits to such a file are made in the editor. */
export class Engine implements vscode.Disposable {
  private child?: ChildProcessWithoutNullStreams;
  private told: Versions = new Map();
  private readonly running = new Map<Reply["id"], { command: string; versions: Versions }>();
  /** Other clients of the daemon must not write under unsaved text, nor be held up once it is saved or dropped. */
  private readonly listeners = [
    vscode.workspace.onDidChangeTextDocument(() => this.child && this.tellOfUnsaved()),
    vscode.workspace.onDidSaveTextDocument(() => this.child && this.tellOfUnsaved()),
    vscode.workspace.onDidCloseTextDocument(() => this.child && this.tellOfUnsaved()),
  ];

  constructor(
    readonly project: vscode.Uri,
    private readonly deliver: (reply: Reply) => void,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** The page learns its project from the reply to this. */
  greet(): void {
    const data = { projectPath: this.project.fsPath, clientName: vscode.env.appName };
    this.write({ id: "project", command: "ACTION:INIT", data });
  }

  send(request: Request): void {
    if (!this.child) this.greet();
    this.tellOfUnsaved();
    this.running.set(request.id, { command: request.command, versions: this.told });
    this.write(request);
  }

  fileAt(path: string): vscode.Uri {
    return vscode.Uri.file(resolve(this.project.fsPath, path));
  }

  dispose(): void {
    for (const listener of this.listeners) listener.dispose();
    this.child?.stdin.end();
    this.child = undefined;
  }

  private write(request: Request): void {
    this.child ??= this.start();
    this.child.stdin.write(`${JSON.stringify(request)}\n`);
  }

  private start(): ChildProcessWithoutNullStreams {
    const child = spawn(program(), ["rpc"], { cwd: this.project.fsPath, windowsHide: true });
    this.told = new Map();
    createInterface(child.stdout).on("line", (line) => {
      if (this.child === child) void this.receive(JSON.parse(line));
    });
    createInterface(child.stderr).on("line", (line) => this.log.warn(line));
    for (const part of [child, child.stdin]) part.on("error", (error: Error) => this.log.error(error.message));
    child.on("close", () => {
      if (this.child !== child) return;
      this.child = undefined;
      const msg = t("`{0} rpc` stopped before it answered. Try again, or check the setting stoker.path.", program());
      for (const id of this.running.keys()) this.deliver({ id, code: 500, msg });
      this.running.clear();
    });
    return child;
  }

  private tellOfUnsaved(): void {
    const now: Versions = new Map();
    for (const document of vscode.workspace.textDocuments) {
      if (document.uri.scheme !== "file" || !document.isDirty) continue;
      const path = document.uri.fsPath;
      now.set(path, document.version);
      if (this.told.get(path) !== document.version) {
        this.write({ id: OWN_ID, command: "ACTION:OPEN_DOCUMENT", path, content: document.getText() });
      }
    }
    for (const path of this.told.keys()) {
      if (!now.has(path)) this.write({ id: OWN_ID, command: "ACTION:CLOSE_DOCUMENT", path });
    }
    this.told = now;
  }

  private async receive(reply: Reply): Promise<void> {
    if (reply.id === OWN_ID) return;
    const request = this.running.get(reply.id);
    if (reply.code !== 200 || reply.data?.ended) this.running.delete(reply.id);
    const edits = request?.command === "DIALOG:ACCEPT" ? reply.data?.edits : undefined;
    if (request && edits?.length && !(await this.apply(edits, request.versions))) {
      const msg = t("The file changed just as the edit came, so it was not made. Ask for it again.");
      this.deliver({ id: reply.id, code: 409, msg });
    } else {
      this.deliver(reply);
    }
  }

  private async apply(edits: Edit[], versions: Versions): Promise<boolean> {
    const whole = new vscode.WorkspaceEdit();
    for (const { path, range, newText } of edits) {
      const file = this.fileAt(path);
      const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === file.toString());
      if (!document || document.version !== versions.get(file.fsPath)) return false;
      const [start, end] = range;
      whole.replace(file, new vscode.Range(start.line, start.character, end.line, end.character), newText);
    }
    return vscode.workspace.applyEdit(whole);
  }
}

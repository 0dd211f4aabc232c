import * as vscode from "vscode";

const { t } = vscode.l10n;

export type State = "starting" | "ready" | "working" | "empty" | "failed" | "off";

const ICONS: Record<State, string> = {
  starting: "loading~spin",
  ready: "check",
  working: "loading~spin",
  empty: "info",
  failed: "warning",
  off: "circle-slash",
};

/** The status item, which says why there is no suggestion. */
export class Status implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  private reason = "";

  constructor() {
    this.item.name = "Stoker";
    this.item.command = "stoker.status";
    this.item.show();
  }

  show(state: State, message = ""): void {
    const usual: Partial<Record<State, string>> = {
      starting: t("Starting"),
      working: t("Asking the model"),
      off: t("Suggestions are switched off."),
    };
    this.reason = message || (usual[state] ?? t("Ready"));
    this.item.text = `$(${ICONS[state]}) Stoker`;
    this.item.tooltip = this.reason;
    this.item.accessibilityInformation = { label: `Stoker: ${this.reason}` };
    const alarm = new vscode.ThemeColor("statusBarItem.warningBackground");
    this.item.backgroundColor = state === "failed" ? alarm : undefined;
  }

  async showMenu(): Promise<void> {
    const choices = [
      { label: t("Switch suggestions on or off"), command: "stoker.toggleSuggestions" },
      { label: t("Open the panel"), command: "stoker.panel.focus" },
      { label: t("Restart"), command: "stoker.restart" },
      { label: t("Show the log"), command: "stoker.showLog" },
    ];
    const chosen = await vscode.window.showQuickPick(choices, { placeHolder: this.reason });
    if (chosen) await vscode.commands.executeCommand(chosen.command);
  }

  dispose(): void {
    this.item.dispose();
  }
}

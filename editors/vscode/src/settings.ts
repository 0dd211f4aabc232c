import { homedir } from "node:os";
import * as vscode from "vscode";

export function settings(scope?: vscode.ConfigurationScope): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("stoker", scope);
}

export function program(): string {
  return (settings().get("path", "").trim() || "stoker").replace(/^~(?=[/\\])/, homedir());
}

/** Where the setting is now made, or the switch would seem to do nothing. */
export async function toggleSuggestions(): Promise<void> {
  const current = settings(vscode.window.activeTextEditor?.document);
  const made = current.inspect("suggestions");
  const isInWorkspace = (made?.workspaceLanguageValue ?? made?.workspaceValue) !== undefined;
  await current.update("suggestions", !current.get("suggestions"), !isInWorkspace);
}

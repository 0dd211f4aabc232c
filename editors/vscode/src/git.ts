import * as vscode from "vscode";

/** The part of the built-in git extension's API that is used here. */
export interface Repository {
  rootUri: vscode.Uri;
  inputBox: { value: string };
}

interface Git {
  repositories: Repository[];
  getRepository(file: vscode.Uri): Repository | null;
}

/** That of the button that was pressed, or else of the active file, or else the first. */
export async function repositoryOf(pressed?: vscode.SourceControl): Promise<Repository | undefined> {
  const extension = await vscode.extensions
    .getExtension<{ enabled: boolean; getAPI(version: 1): Git }>("vscode.git")
    ?.activate();
  if (!extension?.enabled) return undefined;
  const git = extension.getAPI(1);
  const place = pressed?.rootUri ?? vscode.window.activeTextEditor?.document.uri;
  return (place && git.getRepository(place)) ?? git.repositories[0];
}

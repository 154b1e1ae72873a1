/** Tells the server which document is active, and closes the ones that it says to. */

import { commands, type Disposable, TabInputText, type TextDocument, type TextEditor, Uri, window } from "vscode";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { toServer } from "./uris";

export function followDocuments(server: Server): Disposable[] {
  async function follow(editor: TextEditor | undefined): Promise<void> {
    if (!editor || !isServed(editor.document)) return;
    await server.running()?.sendNotification(protocol.focus, { uri: toServer(editor.document.uri) });
  }

  server.onClient((client) => client.onNotification(protocol.closeDocument, ({ uri }) => close(Uri.parse(uri))));
  return [window.onDidChangeActiveTextEditor(follow), server.onState(() => follow(window.activeTextEditor))];
}

function isServed({ uri }: TextDocument): boolean {
  return uri.scheme === "file" || uri.scheme === protocol.SCHEME;
}

/** The server has its text, so there is nothing to save. */
async function close(uri: Uri): Promise<void> {
  const tabs = () =>
    window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(({ input }) => input instanceof TabInputText && input.uri.toString() === uri.toString());
  const dirty = tabs().find((tab) => tab.isDirty);
  if (dirty) {
    await window.showTextDocument(uri, { viewColumn: dirty.group.viewColumn });
    await commands.executeCommand("workbench.action.files.revert");
  }
  await window.tabGroups.close(tabs());
}

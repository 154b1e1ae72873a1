/** Tells the server which document is active, and folds and closes the ones that it says to. */

import { setTimeout as sleep } from "node:timers/promises";
import { commands, type Disposable, TabInputText, type TextDocument, type TextEditor, Uri, window } from "vscode";
import { FoldingRangeKind, FoldingRangeRequest } from "vscode-languageclient/node";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { toServer } from "./uris";

export function followDocuments(server: Server): Disposable[] {
  const folded = new WeakSet<TextDocument>();

  async function follow(editor: TextEditor | undefined): Promise<void> {
    const client = server.running();
    if (!client || !editor || !isServed(editor.document)) return;
    const { document } = editor;
    const uri = toServer(document.uri);
    await client.sendNotification(protocol.focus, { uri });
    if (document.uri.scheme !== protocol.SCHEME || folded.has(document)) return;

    const sections = await client.sendRequest(FoldingRangeRequest.type, { textDocument: { uri } });
    const lines = sections?.filter(({ kind }) => kind === FoldingRangeKind.Region).map(({ startLine }) => startLine);
    if (lines?.length && window.activeTextEditor === editor) {
      folded.add(document);
      await fold(editor, lines);
    }
  }

  server.onClient((client) => client.onNotification(protocol.closeDocument, ({ uri }) => close(Uri.parse(uri))));
  return [window.onDidChangeActiveTextEditor(follow), server.onState(() => follow(window.activeTextEditor))];
}

/** The command does nothing until the editor has worked out its own sections, and no event says when. */
async function fold(editor: TextEditor, lines: number[]): Promise<void> {
  for (let tries = 0; tries < 20 && window.activeTextEditor === editor && editor.visibleRanges.length < 2; tries++) {
    await commands.executeCommand("editor.fold", { selectionLines: lines, levels: 1 });
    await sleep(250);
  }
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

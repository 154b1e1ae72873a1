/** Tells the server which document is active, and folds the sections that it wants folded. */

import { commands, type Disposable, type TextDocument, type TextEditor, window } from "vscode";
import { FoldingRangeKind, FoldingRangeRequest } from "vscode-languageclient/node";
import * as protocol from "./protocol";
import type { Server } from "./server";

export function followDocuments(server: Server): Disposable[] {
  const folded = new WeakSet<TextDocument>();

  async function follow(editor: TextEditor | undefined): Promise<void> {
    const client = server.running();
    if (!client || !editor || !isServed(editor.document)) return;
    const { document } = editor;
    const uri = document.uri.toString();
    await client.sendNotification(protocol.focus, { uri });
    if (document.uri.scheme !== protocol.SCHEME || folded.has(document)) return;

    const sections = await client.sendRequest(FoldingRangeRequest.type, { textDocument: { uri } });
    const lines = sections?.filter(({ kind }) => kind === FoldingRangeKind.Region).map(({ startLine }) => startLine);
    if (lines?.length && window.activeTextEditor === editor) {
      folded.add(document);
      await commands.executeCommand("editor.fold", { selectionLines: lines, levels: 1 });
    }
  }

  return [window.onDidChangeActiveTextEditor(follow), server.onState(() => follow(window.activeTextEditor))];
}

export function isServed({ uri }: TextDocument): boolean {
  return uri.scheme === "file" || uri.scheme === protocol.SCHEME;
}

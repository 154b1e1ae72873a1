/** Keeps the comment threads the same as the server's, in files and in open diffs. */

import {
  comments,
  Disposable,
  l10n,
  Range,
  type TextDocument,
  TextEditorRevealType,
  Uri,
  window,
  workspace,
} from "vscode";
import * as protocol from "./protocol";
import { serially } from "./serially";
import type { Server } from "./server";
import type { StatusBar } from "./status";
import { Finding } from "./thread";
import { fileShownIn, toServer } from "./uris";

export function drawThreads(server: Server, status: StatusBar, extension: Uri): Disposable {
  const controller = comments.createCommentController("handoff", "Handoff Review");
  controller.options = {
    prompt: l10n.t("Ask or reply…"),
    placeHolder: l10n.t("Write here, then choose below."),
  };
  const avatar = ({ role }: protocol.Remark) => Uri.joinPath(extension, "media", `${role}.svg`);
  const findings = new Map<string, Finding>();

  const refresh = serially(server.log, async () => {
    // What is drawn, and typed into it, outlasts a restart.
    if (server.state === "starting") return;
    const gone = new Set(findings.keys());
    for (const thread of await fetchThreads(server)) {
      const key = `${thread.id} ${thread.uri}`;
      if (gone.delete(key)) findings.get(key)?.update(thread);
      else if (!findings.has(key)) findings.set(key, new Finding(controller, avatar, thread));
    }
    for (const key of gone) {
      findings.get(key)?.dispose();
      findings.delete(key);
    }
  });
  server.watch("threads", refresh);

  // The server goes to a finding by showing its line. Its thread hangs below, and needs room there.
  server.middleware.window = {
    showDocument: async (params, token, next) => {
      const shown = await next(params, token);
      const editor = window.activeTextEditor;
      const here = [...findings.values()].filter((finding) => editor && finding.isAtCursorOf(editor));
      for (const finding of here) finding.expand(true);
      if (here.length) editor?.revealRange(editor.selection, TextEditorRevealType.InCenter);
      if (shown instanceof Error) throw shown;
      return shown;
    },
  };

  let canComment: boolean | undefined;
  const offerComments = ({ applies }: protocol.Status) => {
    if (canComment === applies.includes("comment")) return;
    canComment = applies.includes("comment");
    // Only setting the provider anew makes VS Code ask it again.
    controller.commentingRangeProvider = {
      provideCommentingRanges: (document) =>
        canComment && takesComments(document) ? [new Range(0, 0, document.lineCount - 1, 0)] : [],
    };
  };

  const refreshIfVirtual = (document: TextDocument) => {
    if (isVirtual(document)) refresh();
  };
  return Disposable.from(
    controller,
    status.onChange(offerComments),
    workspace.onDidOpenTextDocument(refreshIfVirtual),
    workspace.onDidCloseTextDocument(refreshIfVirtual),
  );
}

async function fetchThreads(server: Server): Promise<protocol.Thread[]> {
  const places = [{}, ...workspace.textDocuments.filter(isVirtual).map(({ uri }) => ({ uri: toServer(uri) }))];
  const answers = await Promise.all(places.map((place) => server.request(protocol.threads, place)));
  return answers.flatMap((threads) => threads ?? []);
}

function isVirtual({ uri }: TextDocument): boolean {
  return uri.scheme === protocol.SCHEME;
}

function takesComments(document: TextDocument): boolean {
  const file = fileShownIn(document.uri);
  return file !== undefined && workspace.getWorkspaceFolder(file) !== undefined;
}

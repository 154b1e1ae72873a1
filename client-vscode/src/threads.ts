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
import { fileShownIn, fromServer } from "./uris";

/**
 * VS Code builds every thread of a file, even a folded one, before the file takes a key. So in a file with
 * more than this many, only those in sight exist, and they start folded.
 */
const CROWD = 20;
const STILL_MS = 100;

export function drawThreads(server: Server, status: StatusBar, extension: Uri): Disposable {
  const controller = comments.createCommentController("handoff", "Handoff Review");
  controller.options = {
    prompt: l10n.t("Ask or reply…"),
    placeHolder: l10n.t("Write here, then choose below."),
  };
  const avatar = ({ role }: protocol.Remark) => Uri.joinPath(extension, "media", `${role}.svg`);
  const findings = new Map<string, Finding>();
  let threads: protocol.Thread[] = [];

  function draw(): void {
    const gone = new Set(findings.keys());
    const isCrowded = crowding(threads);
    for (const thread of threads) {
      const key = `${thread.id} ${thread.uri}`;
      const [drawn, crowded] = [findings.get(key), isCrowded(thread)];
      if (crowded && !drawn?.isOpen && !isInSight(thread)) continue;
      gone.delete(key);
      if (drawn) drawn.update(thread);
      else findings.set(key, new Finding(controller, avatar, thread, !crowded));
    }
    for (const key of gone) {
      findings.get(key)?.dispose();
      findings.delete(key);
    }
  }

  const refresh = serially(server.log, async () => {
    // What is drawn, and typed into it, outlasts a restart.
    if (server.state === "starting") return;
    threads = (await server.request(protocol.threads, { sides: true })) ?? [];
    draw();
  });
  server.watch("threads", refresh);

  let scrolling: NodeJS.Timeout | undefined;
  function drawWhenStill(): void {
    clearTimeout(scrolling);
    if (threads.length > CROWD) scrolling = setTimeout(draw, STILL_MS);
  }

  // The server goes to a finding by showing its line. Its thread hangs below, and needs room there.
  server.middleware.window = {
    showDocument: async (params, token, next) => {
      const shown = await next(params, token);
      const editor = window.activeTextEditor;
      draw();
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

  return Disposable.from(
    controller,
    status.onChange(offerComments),
    window.onDidChangeVisibleTextEditors(drawWhenStill),
    window.onDidChangeTextEditorVisibleRanges(drawWhenStill),
  );
}

function crowding(threads: protocol.Thread[]): (thread: protocol.Thread) => boolean {
  const counts = new Map<string, number>();
  for (const { uri } of threads) counts.set(uri, (counts.get(uri) ?? 0) + 1);
  return ({ uri }) => (counts.get(uri) ?? 0) > CROWD;
}

function isInSight({ uri, range }: protocol.Thread): boolean {
  return window.visibleTextEditors.some(
    ({ document, selection, visibleRanges }) =>
      [selection, ...visibleRanges].some(
        ({ start, end }) => start.line <= range.end.line && range.start.line <= end.line,
      ) && document.uri.toString() === fromServer(uri).toString(),
  );
}

function takesComments(document: TextDocument): boolean {
  const file = fileShownIn(document.uri);
  return file !== undefined && workspace.getWorkspaceFolder(file) !== undefined;
}

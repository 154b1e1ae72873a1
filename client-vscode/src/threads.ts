/** Keeps the comment threads the same as the server's, in files and in open diffs. */

import { setImmediate as afterThisTurn } from "node:timers/promises";
import { comments, Disposable, l10n, Range, type TextDocument, Uri, window, workspace } from "vscode";
import { followCurrent } from "./current";
import * as protocol from "./protocol";
import { serially } from "./serially";
import type { Server } from "./server";
import type { StatusBar } from "./status";
import { Finding, roundTrip } from "./thread";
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
    const hasCurrent = threads.some(({ current }) => current);
    for (const thread of threads) {
      const key = `${thread.id} ${thread.uri}`;
      const [drawn, crowded] = [findings.get(key), isCrowded(thread)];
      if (crowded && !thread.current && !drawn?.mayHoldDraft && !isInSight(thread)) continue;
      gone.delete(key);
      if (drawn) drawn.update(thread, !hasCurrent);
      else findings.set(key, new Finding(controller, avatar, thread, !crowded && (thread.current || !hasCurrent)));
    }
    for (const key of gone) {
      findings.get(key)?.dispose();
      findings.delete(key);
    }
  }

  // An editor lists a file's threads, asks us for its commenting ranges, and then draws that list. When two such
  // questions overlap, it loses any thread that is made between our answers. Having it ask again would rebuild
  // every thread, and one with a draft would take the focus.
  let answering: Promise<void> | undefined;
  function holdDrawing(): void {
    const answer: Promise<void> = afterThisTurn()
      .then(roundTrip)
      .then(() => {
        if (answering === answer) answering = undefined;
      });
    answering = answer;
  }

  async function drawWhenAnswered(): Promise<void> {
    while (answering) await answering;
    draw();
  }

  let canComment: boolean | undefined;
  /** Only setting the provider anew makes VS Code ask it again. */
  function offerRanges(): void {
    controller.commentingRangeProvider = {
      provideCommentingRanges: (document) => {
        if (document.uri.scheme !== "comment") holdDrawing();
        return canComment && takesComments(document) ? [new Range(0, 0, document.lineCount - 1, 0)] : [];
      },
    };
  }
  offerRanges();

  let [asked, answered] = [0, 0];
  async function refresh(): Promise<void> {
    // What is drawn, and typed into it, outlasts a restart.
    if (server.state === "starting") return;
    const number = ++asked;
    const fresh = (await server.request(protocol.threads, { sides: true })) ?? [];
    if (number < answered) return;
    [answered, threads] = [number, fresh];
    await drawWhenAnswered();
  }
  server.watch("threads", serially(server.log, refresh));

  let scrolling: NodeJS.Timeout | undefined;
  function drawWhenStill(): void {
    clearTimeout(scrolling);
    if (threads.length > CROWD) scrolling = setTimeout(() => void drawWhenAnswered(), STILL_MS);
  }

  const offerComments = ({ applies }: protocol.Status) => {
    if (canComment === applies.includes("comment")) return;
    canComment = applies.includes("comment");
    offerRanges();
  };

  return Disposable.from(
    controller,
    ...followCurrent(server, findings, refresh),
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

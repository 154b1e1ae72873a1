/** Brings the server's current finding into view, and tells the server when the person points at another. */

import { setTimeout as sleep } from "node:timers/promises";
import {
  type Disposable,
  Range,
  Selection,
  type TextEditor,
  TextEditorRevealType,
  type TextEditorSelectionChangeEvent,
  window,
} from "vscode";
import * as protocol from "./protocol";
import { serially } from "./serially";
import type { Server } from "./server";
import { asRange, type Finding } from "./thread";
import { fromServer, toServer } from "./uris";

/** Threads and lenses take their room after the editor has opened, and no event says when. */
const SETTLING_MS = [100, 400];
/** Above this line nothing is scrolled, since it would only hide the lens that heads the file. */
const NEAR_TOP = 8;
const LINES_IN_SIGHT = 15;

export function followCurrent(
  server: Server,
  findings: Map<string, Finding>,
  refresh: () => Promise<void>,
): Disposable[] {
  let wanted: protocol.ShownFinding | undefined;
  let showing = false;
  let opensEditBox = false;

  const show = serially(server.log, async () => {
    if (!wanted) return;
    const { id, uri, range, edit } = wanted;
    const { start, end } = asRange(range);
    showing = true;
    try {
      await refresh();
      // Any other open thread on or above its lines would take its room, and look as if the keys were for it.
      const target = findings.get(`${id} ${uri}`);
      for (const each of findings.values()) each.expand(each.data.id === id);
      const editor = await window.showTextDocument(fromServer(uri), { selection: new Range(start, start) });
      opensEditBox = edit !== undefined;
      if (edit) target?.edit(edit);
      void keepInView(editor, start.line, end.line < NEAR_TOP ? 0 : end.line);
    } finally {
      showing = false;
    }
  });

  /** A thread hangs below its last line, and VS Code keeps a few lines above the "top". */
  async function keepInView(editor: TextEditor, cursor: number, line: number): Promise<void> {
    const reveal = () => {
      // The person may have moved on, even before our jump was answered.
      if (editor.selection.active.line !== cursor) return;
      editor.revealRange(new Range(line, 0, line, 0), TextEditorRevealType.AtTop);
    };
    reveal();
    for (const pause of SETTLING_MS) {
      await sleep(pause);
      if (!showing && window.activeTextEditor === editor) reveal();
    }
  }

  function cursorMoved({ textEditor: { document, selection }, kind }: TextEditorSelectionChangeEvent): void {
    // The window reports our own jump before it answers, so while we are still showing.
    // A move of no kind is not the person's either: text changed, or an editor was restored.
    if (showing || !kind || !["file", protocol.SCHEME].includes(document.uri.scheme)) return;
    const at = { uri: toServer(document.uri), line: selection.active.line };
    void server.running()?.sendNotification(protocol.select, { at });
  }

  function noticeOpened(): void {
    const [opened, another] = [...findings.values()].filter((each) => each.wasJustOpened());
    if (opened && !another && !showing) void server.running()?.sendNotification(protocol.select, { finding: opened.data.id });
  }

  /** An edit box opens with the cursor at its end, which for a long finding is below the window. */
  function startAtTitle(box: TextEditor | undefined): void {
    if (!box || !opensEditBox || box.document.uri.scheme !== "comment") return;
    opensEditBox = false;
    if (box.document.lineCount > LINES_IN_SIGHT) box.selection = new Selection(0, 0, 0, 0);
  }

  server.onClient((client) =>
    client.onNotification(protocol.showFinding, (finding) => {
      wanted = finding;
      show();
    }),
  );
  return [
    window.onDidChangeTextEditorSelection(cursorMoved),
    window.onDidChangeTextEditorVisibleRanges(noticeOpened),
    window.onDidChangeActiveTextEditor(noticeOpened),
    window.onDidChangeActiveTextEditor(startAtTitle),
  ];
}

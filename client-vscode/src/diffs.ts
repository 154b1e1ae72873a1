/** One file's changes in the diff editor, several in the multi-file one. */

import { basename } from "node:path";
import { commands, type Disposable, l10n, TabInputTextDiff, Uri, window, workspace } from "vscode";
import { glance } from "./messages";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { sideOf, toServer } from "./uris";

/** The diff editor needs a document even for the side where the file doesn't exist. */
const NOTHING = "handoff-nothing";
/** The multi-file editor loads every file before it shows one: over a minute for 5,000. */
const MOST_FILES = 200;

export function showDiffs(server: Server): Disposable {
  server.onClient((client) => {
    client.onRequest(protocol.showDiff, async (diff) => {
      await open(diff);
      return null;
    });
    client.onRequest(protocol.didApplyFix, async ({ uri, preview }) => {
      await close(preview);
      const file = workspace.textDocuments.find((each) => toServer(each.uri) === uri);
      return !file?.isDirty || file.save();
    });
  });
  return workspace.registerTextDocumentContentProvider(NOTHING, { provideTextDocumentContent: () => "" });
}

async function open({ title, uri: patch, files }: protocol.Diff): Promise<void> {
  if (files.length > MOST_FILES) {
    await window.showTextDocument(Uri.parse(patch));
    glance(l10n.t("{0} files are too many to show side by side, so this is their patch.", files.length));
    return;
  }
  const rows = files.map(({ uri, before, after }) => {
    const file = Uri.parse(uri);
    const side = (served: string | null) => (!served ? undefined : served === uri ? file : sideOf(file, served));
    return [file, side(before), side(after)] as const;
  });
  const [first, second] = rows;
  if (first && !second) {
    const [file, before, after] = first;
    const nothing = file.with({ scheme: NOTHING });
    await commands.executeCommand("vscode.diff", before ?? nothing, after ?? nothing, `${basename(file.path)} (${title})`);
  } else {
    await commands.executeCommand("vscode.changes", title, rows);
  }
}

/** The sides of a set of changes are in the folder of its patch. */
async function close(patch: string): Promise<void> {
  const folder = patch.slice(0, patch.lastIndexOf("/") + 1);
  const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
  await window.tabGroups.close(
    tabs.filter(({ input }) => input instanceof TabInputTextDiff && toServer(input.modified).startsWith(folder)),
  );
}

/** Wiring. The server decides everything; each module here draws one kind of thing. */

import { type ExtensionContext, window } from "vscode";
import { routeCommands } from "./commands";
import { showDiffs } from "./diffs";
import { followDocuments } from "./documents";
import { superviseServer } from "./lifecycle";
import type { Contributions } from "./manifest";
import { showMessages } from "./messages";
import { showPages } from "./pages";
import { answerQuestions } from "./prompts";
import { VIEWS } from "./protocol";
import { takeReplies } from "./replies";
import { Server } from "./server";
import { mirrorSettings } from "./settings";
import { StatusBar } from "./status";
import { openTerminals } from "./terminals";
import { drawThreads } from "./threads";
import { Tree } from "./trees";

let server: Server | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const { contributes } = context.extension.packageJSON as { contributes: Contributions };
  const log = window.createOutputChannel("Handoff Review", { log: true });
  const started = (server = new Server(log));
  const status = new StatusBar(started);
  answerQuestions(started);
  showMessages(started);
  openTerminals(started);
  context.subscriptions.push(
    log,
    status,
    showDiffs(started),
    showPages(started, context.extensionUri),
    ...VIEWS.map((view) => new Tree(view, started, status)),
    ...superviseServer(started),
    ...routeCommands(started, contributes),
    ...followDocuments(started),
    drawThreads(started, status, context.extensionUri),
    ...takeReplies(started),
    ...mirrorSettings(started, contributes, context.extension.id),
  );
  // Awaited, so that the command or the restored document that woke us finds the server there.
  await started.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}

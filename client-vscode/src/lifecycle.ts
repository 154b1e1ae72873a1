/** When the server starts again, and what a person is told when it can't. */

import { commands, type Disposable, l10n, window, workspace } from "vscode";
import { configuredPath } from "./executable";
import { withoutLinks } from "./plain";
import type { Server } from "./server";

const WALKTHROUGH = "handoff-review.handoff-review#start";

export function superviseServer(server: Server): Disposable[] {
  return [
    commands.registerCommand("handoff.restart", () => server.restart()),
    commands.registerCommand("handoff.showLog", () => {
      server.log.show();
    }),
    commands.registerCommand("handoff.getStarted", async () => {
      // VS Code loads extensions' walkthroughs only when its page first opens, and shows its own meanwhile.
      await commands.executeCommand("workbench.action.openWalkthrough");
      await commands.executeCommand("workbench.action.openWalkthrough", WALKTHROUGH);
    }),
    workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("handoff.path")) await server.restart();
    }),
    server.onState(async (state) => {
      if (state === "missing") await reportMissing();
      if (state === "failed") await reportFailure();
    }),
  ];
}

function reportMissing(): Promise<void> {
  const message = configuredPath()
    ? l10n.t("The setting handoff.path names {0}, which isn't a program.", configuredPath())
    : l10n.t("Handoff Review needs the handoff command, which isn't installed or isn't on PATH.");
  return offer(message, {
    [l10n.t("How to Install")]: "handoff.reviews.focus",
    [l10n.t("Open Settings")]: "handoff.openSettings",
  });
}

function reportFailure(): Promise<void> {
  return offer(l10n.t("The Handoff Review server stopped. Run handoff doctor in a terminal to see why."), {
    [l10n.t("Show Log")]: "handoff.showLog",
    [l10n.t("Try Again")]: "handoff.restart",
  });
}

async function offer(message: string, buttons: Record<string, string>): Promise<void> {
  const title = await window.showErrorMessage(withoutLinks(message), ...Object.keys(buttons));
  const command = title && buttons[title];
  if (command) await commands.executeCommand(command);
}

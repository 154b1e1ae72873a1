/** The status bar, and the context keys for the commands that apply and the walkthrough's steps that are done. */

import { commands, type Disposable, EventEmitter, l10n, StatusBarAlignment, ThemeColor, window } from "vscode";
import { contextValue } from "./entries";
import { withoutIcons } from "./plain";
import * as protocol from "./protocol";
import type { Server } from "./server";

const NOTHING: protocol.Status = { text: "", tooltip: "", icon: "", tone: "", applies: [], badges: {}, captions: {} };
const BACKGROUNDS: Partial<Record<protocol.Tone, ThemeColor>> = {
  bad: new ThemeColor("statusBarItem.errorBackground"),
};

export class StatusBar implements Disposable {
  current = NOTHING;

  private readonly changed = new EventEmitter<protocol.Status>();
  private readonly item = window.createStatusBarItem("handoff.status", StatusBarAlignment.Left, 1);

  readonly onChange = this.changed.event;

  constructor(server: Server) {
    this.item.name = "Handoff Review";

    server.onClient((client) =>
      client.onNotification(protocol.status, (status) => {
        this.show(status);
      }),
    );
    server.onState((state) => {
      if (state === "missing" || state === "failed") this.show(unavailable());
      else if (state !== "running") this.show(NOTHING);
    });
  }

  dispose(): void {
    this.item.dispose();
  }

  private show(status: protocol.Status): void {
    this.current = status;
    this.item.text = `${status.icon && `$(${status.icon}) `}${withoutIcons(status.text)}`;
    this.item.tooltip = status.tooltip;
    this.item.command = status.command ?? undefined;
    this.item.backgroundColor = BACKGROUNDS[status.tone];
    this.item[status.text ? "show" : "hide"]();
    void commands.executeCommand("setContext", "handoff.applies", contextValue(status.applies));
    void commands.executeCommand("setContext", "handoff.steps", contextValue(status.steps ?? []));
    this.changed.fire(status);
  }
}

function unavailable(): protocol.Status {
  const tooltip = l10n.t("Handoff Review isn't running.");
  const command: protocol.Command = { title: tooltip, command: "handoff.reviews.focus", arguments: [{}] };
  return { ...NOTHING, text: "Handoff", tooltip, icon: "warning", command };
}

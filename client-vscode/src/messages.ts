/** The server's messages and progress. The library would show them with their links live. */

import { commands, l10n, window } from "vscode";
import {
  type MessageActionItem,
  MessageType,
  ShowMessageNotification,
  ShowMessageRequest,
} from "vscode-languageclient/node";
import { withoutIcons, withoutLinks } from "./plain";
import type { Server } from "./server";

const GLANCE_MS = 8000;
const ONE_LINE = 60;
/** By then a toast has gone by itself, unless it is an error with buttons. */
const TOAST_MS = 20_000;

let hiding: Thenable<unknown> | undefined;

export function showMessages(server: Server): void {
  server.onClient((client) => {
    client.onRequest(ShowMessageRequest.type, async ({ type, message, actions }, withdrawn) => {
      if (withdrawn.isCancellationRequested) return null;
      const shownAt = Date.now();
      // An extension can't close one toast. All are hidden, and stay in the notification centre.
      const listener = withdrawn.onCancellationRequested(() => {
        const isShowing = type === MessageType.Error || Date.now() - shownAt < TOAST_MS;
        if (isShowing) hiding = commands.executeCommand("notifications.hideToasts");
      });
      const picked = await notify(type, message, actions ?? []);
      listener.dispose();
      return picked;
    });
    client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      if (type === MessageType.Log) glance(message);
      // Without a button, a notification shows one line, and a refusal's next step is at its end.
      else void notify(type, message, message.length > ONE_LINE ? [{ title: l10n.t("Dismiss") }] : []);
    });
  });
  server.middleware.handleWorkDoneProgress = (token, progress, next) => {
    if (progress.kind === "begin") progress.title = withoutLinks(progress.title);
    progress.message &&= withoutLinks(progress.message);
    next(token, progress);
  };
}

export function glance(message: string): void {
  window.setStatusBarMessage(withoutIcons(message), GLANCE_MS);
}

async function notify(type: MessageType, message: string, buttons: MessageActionItem[]) {
  await hiding;
  const show =
    type === MessageType.Error
      ? window.showErrorMessage
      : type === MessageType.Warning
        ? window.showWarningMessage
        : window.showInformationMessage;
  return (await show(withoutLinks(message), ...buttons)) ?? null;
}

/** The server's messages and progress. The library would show them with their links live. */

import { l10n, window } from "vscode";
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

export function showMessages(server: Server): void {
  server.onClient((client) => {
    client.onRequest(ShowMessageRequest.type, ({ type, message, actions }) => notify(type, message, actions ?? []));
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
  const show =
    type === MessageType.Error
      ? window.showErrorMessage
      : type === MessageType.Warning
        ? window.showWarningMessage
        : window.showInformationMessage;
  return (await show(withoutLinks(message), ...buttons)) ?? null;
}

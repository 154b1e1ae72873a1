/** The server's questions, as pickers and input boxes. */

import { window } from "vscode";
import { withoutIcons, withoutLinks } from "./plain";
import * as protocol from "./protocol";
import type { Server } from "./server";

/** An input box would drop line breaks, so it shows them as this. */
const LINE_BREAK = "⏎";

export function answerQuestions(server: Server): void {
  server.onClient((client) =>
    client.onRequest(protocol.ask, async (question) => (await (question.choices ? pick : type)(question)) ?? null),
  );
}

async function pick({ title, prompt, choices, many }: protocol.Question): Promise<string | string[] | undefined> {
  const items = (choices ?? []).map((choice) => ({
    ...choice,
    label: withoutIcons(choice.label),
    description: withoutIcons(choice.description),
  }));
  const options = { title, placeHolder: prompt, matchOnDescription: true, ignoreFocusOut: true };
  if (!many) return (await window.showQuickPick(items, options))?.id;
  return (await window.showQuickPick(items, { ...options, canPickMany: true }))?.map((item) => item.id);
}

async function type({ title, prompt, value, multiline }: protocol.Question): Promise<string | undefined> {
  const text = await window.showInputBox({
    title,
    prompt: withoutLinks(prompt),
    value: value.replaceAll("\n", LINE_BREAK),
    ignoreFocusOut: true,
  });
  return multiline ? text?.replaceAll(LINE_BREAK, "\n") : text;
}

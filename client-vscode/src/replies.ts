/** The buttons of a thread that involve its text boxes. */

import { CancellationError, commands, type Disposable } from "vscode";
import type { Arguments } from "./protocol";
import type { Server } from "./server";
import type { DrawnComment, DrawnThread } from "./thread";
import { toServer } from "./uris";

interface Reply {
  thread: DrawnThread;
  text: string;
}

export function takeReplies(server: Server): Disposable[] {
  /** VS Code empties the box unless the command throws. The server says what is wrong, or is still asking. */
  async function send(name: string, given: Arguments): Promise<void> {
    const result = await server.execute(name, given);
    if (!result || (typeof result === "object" && "error" in result)) throw new CancellationError();
  }

  const replyWith = (name: string) => async (reply: Reply) => {
    const action = reply.thread.finding?.data.replies.find((each) => each.name === name);
    if (action) await send(name, { ...action.arguments[0], [action.field]: reply.text });
  };

  async function addFinding({ thread, text }: Reply): Promise<void> {
    const at = { uri: toServer(thread.uri), line: thread.range.start.line, endLine: thread.range.end.line };
    await send("comment", { interactive: true, at, text });
    thread.dispose();
  }

  async function saveEdit({ finding, body }: DrawnComment): Promise<void> {
    const [title, ...detail] = (typeof body === "string" ? body : body.value).trim().split(/\r?\n/);
    const action = finding.data.actions.find(({ name }) => name === "edit");
    await send("edit", { ...action?.arguments[0], title, detail: detail.join("\n").trim() });
    finding.edit(false);
  }

  return [
    commands.registerCommand("handoff.thread.ask", replyWith("ask")),
    commands.registerCommand("handoff.thread.accept", replyWith("accept")),
    commands.registerCommand("handoff.thread.reject", replyWith("reject")),
    commands.registerCommand("handoff.thread.add", addFinding),
    commands.registerCommand("handoff.thread.discard", ({ thread }: Reply) => {
      thread.dispose();
    }),
    commands.registerCommand("handoff.thread.preview", (thread: DrawnThread) =>
      commands.executeCommand("handoff.editor.compare", thread),
    ),
    commands.registerCommand("handoff.thread.edit", (thread: DrawnThread) => thread.finding?.edit(true)),
    commands.registerCommand("handoff.thread.save", saveEdit),
    commands.registerCommand("handoff.thread.cancel", ({ finding }: DrawnComment) => {
      finding.edit(false);
    }),
  ];
}

/** The buttons under a thread's text boxes. */

import { CancellationError, commands, type Disposable } from "vscode";
import type { Arguments } from "./protocol";
import type { Server } from "./server";
import type { DrawnComment, DrawnThread } from "./thread";

interface Reply {
  thread: DrawnThread;
  text: string;
}

export function takeReplies(server: Server): Disposable[] {
  /** VS Code empties the box unless the command throws. The server has already said what is wrong. */
  async function send(name: string, given: Arguments): Promise<void> {
    const result = await server.execute(name, given);
    if (result === undefined || (typeof result === "object" && result && "error" in result)) {
      throw new CancellationError();
    }
  }

  const replyWith = (name: string) => async (reply: Reply) => {
    const action = reply.thread.finding?.data.replies.find((each) => each.name === name);
    if (action) await send(name, { ...action.arguments[0], [action.field]: reply.text });
  };

  async function addFinding({ thread, text }: Reply): Promise<void> {
    const at = { uri: thread.uri.toString(), line: thread.range.start.line, endLine: thread.range.end.line };
    await send("comment", { interactive: true, at, text });
    thread.dispose();
  }

  async function saveEdit({ finding, body }: DrawnComment): Promise<void> {
    const [title, ...detail] = (typeof body === "string" ? body : body.value).trim().split(/\r?\n/);
    const action = finding.data.actions.find(({ name }) => name === "edit");
    await send("edit", { ...action?.arguments[0], title, detail: detail.join("\n").trim() });
    finding.edit(false);
  }

  return Object.entries({
    ask: replyWith("ask"),
    accept: replyWith("accept"),
    reject: replyWith("reject"),
    add: addFinding,
    discard: ({ thread }: Reply) => {
      thread.dispose();
    },
    edit: (thread: DrawnThread) => thread.finding?.edit(true),
    save: saveEdit,
    cancel: ({ finding }: DrawnComment) => {
      finding.edit(false);
    },
  }).map(([name, run]) => commands.registerCommand(`handoff.thread.${name}`, run));
}

/** The buttons of a thread that involve its text boxes. */

import { CancellationError, commands, type Disposable, l10n, Range, type TextDocument, window, workspace, WorkspaceEdit } from "vscode";
import type { Arguments } from "./protocol";
import type { Server } from "./server";
import type { DrawnComment, DrawnThread } from "./thread";
import { glance } from "./messages";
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

  /** A button in the header is told nothing of the reply box. It has a draft, though, as the button shows only then. */
  const withDraft = (name: string) => async (thread: DrawnThread) => {
    const [draft, another] = workspace.textDocuments.filter((each) => isReplyBox(each) && each.getText());
    if (!draft || another) {
      glance(l10n.t("Several threads have a draft. Use the buttons below this one."));
      return;
    }
    await replyWith(name)({ thread, text: draft.getText() });
    await empty(draft);
  };

  /** A key pressed in the current finding's reply box. */
  async function ruleWithDraft({ name }: { name: string }): Promise<void> {
    const draft = window.activeTextEditor?.document;
    if (!draft || !isReplyBox(draft)) return;
    await send(name, { interactive: true, advance: true, note: draft.getText() });
    await empty(draft);
  }

  async function addFinding({ thread, text }: Reply): Promise<void> {
    const at = { uri: toServer(thread.uri), line: thread.range.start.line, endLine: thread.range.end.line };
    await send("comment", { interactive: true, at, text });
    thread.dispose();
  }

  async function saveEdit({ finding, body }: DrawnComment): Promise<void> {
    const [title, ...detail] = (typeof body === "string" ? body : body.value).trim().split(/\r?\n/);
    const action = finding.data.actions.find(({ name }) => name === "edit");
    await send("edit", { ...action?.arguments[0], ...finding.editing, title, detail: detail.join("\n").trim() });
    finding.edit(undefined);
  }

  return [
    commands.registerCommand("handoff.thread.ask", replyWith("ask")),
    commands.registerCommand("handoff.thread.accept", replyWith("accept")),
    commands.registerCommand("handoff.thread.reject", replyWith("reject")),
    commands.registerCommand("handoff.thread.note", replyWith("accept")),
    commands.registerCommand("handoff.thread.acceptDraft", withDraft("accept")),
    commands.registerCommand("handoff.thread.rejectDraft", withDraft("reject")),
    commands.registerCommand("handoff.thread.rule", ruleWithDraft),
    commands.registerCommand("handoff.thread.add", addFinding),
    commands.registerCommand("handoff.thread.discard", ({ thread }: Reply) => {
      thread.dispose();
    }),
    commands.registerCommand("handoff.thread.preview", (thread: DrawnThread) =>
      commands.executeCommand("handoff.editor.compare", thread),
    ),
    commands.registerCommand("handoff.thread.edit", (thread: DrawnThread) => thread.finding?.edit({})),
    commands.registerCommand("handoff.thread.save", saveEdit),
    commands.registerCommand("handoff.thread.cancel", ({ finding }: DrawnComment) => {
      finding.edit(undefined);
    }),
  ];
}

function isReplyBox({ uri }: TextDocument): boolean {
  return uri.scheme === "comment" && uri.authority === "handoff";
}

async function empty(box: TextDocument): Promise<void> {
  const edit = new WorkspaceEdit();
  edit.delete(box.uri, new Range(0, 0, box.lineCount, 0));
  if (!box.isClosed) await workspace.applyEdit(edit);
}

/** One finding as a comment thread, updated in place so that the view and a half-typed reply stay put. */

import { isDeepStrictEqual } from "node:util";
import {
  commands,
  type Comment,
  type CommentController,
  CommentMode,
  type CommentThread,
  CommentThreadCollapsibleState,
  CommentThreadState,
  MarkdownString,
  Range,
  type Uri,
} from "vscode";
import { contextValue, entryOf } from "./entries";
import type * as protocol from "./protocol";
import { fromServer } from "./uris";

/** VS Code hands these objects to menu commands, so they carry what a command needs. */
export type DrawnThread = CommentThread & { finding?: Finding; actions?: protocol.Action[] };
export type DrawnComment = Comment & { finding: Finding };

/** Messages keep their order, so once this is answered the window has dealt with all that was sent before. */
export function roundTrip(): Thenable<unknown> {
  return commands.executeCommand("setContext", "handoff.hasThreads", true);
}

export class Finding {
  private readonly drawn: DrawnThread;
  private readonly comments = new Map<string, DrawnComment>();
  private wasOpen = false;
  private echoes?: Thenable<unknown>;
  private everOpened = false;
  /** While its first comment is a text box: what Save adds to the command. */
  editing?: protocol.Arguments;

  constructor(
    controller: CommentController,
    private readonly avatar: (remark: protocol.Remark) => Uri,
    public data: protocol.Thread,
    mayOpen: boolean,
  ) {
    // A thread made empty, even for a moment, opens its reply box.
    this.drawn = controller.createCommentThread(fromServer(data.uri), asRange(data.range), this.asComments());
    this.drawn.finding = this;
    this.expand(mayOpen && (data.undecided || data.current));
    this.draw();
  }

  update(data: protocol.Thread, mayOpen: boolean): void {
    const before = this.data;
    this.data = data;
    // A typed line break moves every thread below it, which must not cost a redraw of each.
    if (!isDeepStrictEqual(data.range, before.range)) this.drawn.range = asRange(data.range);
    if (isDeepStrictEqual({ ...data, range: before.range }, before)) return;
    // One that opened by itself would push the current one out of view.
    if (data.undecided !== before.undecided || data.resolved !== before.resolved) {
      if (!data.undecided || mayOpen || data.current) this.expand(data.undecided);
    } else if (data.comments.length > before.comments.length && (mayOpen || data.current)) {
      this.expand(true);
    } else if (data.current && !before.current && (data.undecided || data.own)) {
      this.expand(true); // The keys are now for it.
    }
    this.draw();
  }

  expand(expanded: boolean): void {
    const { Expanded, Collapsed } = CommentThreadCollapsibleState;
    this.everOpened ||= expanded || this.isOpen;
    if (expanded !== this.isOpen || this.echoes) void this.outlastEchoes();
    this.wasOpen = expanded;
    this.drawn.collapsibleState = expanded ? Expanded : Collapsed;
  }

  /** The window reports our earlier changes back as if they were the person's, and that undoes a later one. */
  private async outlastEchoes(): Promise<void> {
    const echoes = (this.echoes = roundTrip());
    await echoes;
    if (this.echoes !== echoes) return;
    this.echoes = undefined;
    this.expand(this.wasOpen);
  }

  /** Folding a thread keeps what was typed into it. */
  get mayHoldDraft(): boolean {
    return (this.everOpened ||= this.isOpen);
  }

  private get isOpen(): boolean {
    return this.drawn.collapsibleState === CommentThreadCollapsibleState.Expanded;
  }

  /** Whether the person has opened it since the last look. VS Code has no event for that. */
  wasJustOpened(): boolean {
    if (this.echoes) return false;
    const opened = this.isOpen && !this.wasOpen;
    this.wasOpen = this.isOpen;
    return opened;
  }

  /** Turns the first comment into a text box with the title on its first line, or back. */
  edit(editing: protocol.Arguments | undefined): void {
    this.editing = editing;
    this.draw();
  }

  dispose(): void {
    this.drawn.dispose();
  }

  private draw(): void {
    const { data, drawn } = this;
    drawn.label = data.label;
    drawn.state = data.resolved ? CommentThreadState.Resolved : CommentThreadState.Unresolved;
    drawn.canReply = data.replies.length > 0;
    drawn.actions = data.actions;
    const entries = [...data.actions.map(entryOf), ...data.replies.map(({ name }) => `reply:${name}`)];
    drawn.contextValue = `${data.current ? "current" : ""}${contextValue(entries)}${data.own ? "own" : ""}`;
    drawn.comments = this.asComments();
  }

  private asComments(): DrawnComment[] {
    return this.data.comments.map((remark, index) => this.comment(remark, this.editing !== undefined && index === 0));
  }

  /** VS Code knows a comment by its object, so each remark keeps one. */
  private comment(remark: protocol.Remark, editing: boolean): DrawnComment {
    const fresh: DrawnComment = {
      finding: this,
      author: { name: remark.author, iconPath: this.avatar(remark) },
      body: editing ? `${this.data.title}\n\n${this.data.detail}`.trim() : new MarkdownString(remark.body),
      mode: editing ? CommentMode.Editing : CommentMode.Preview,
      timestamp: remark.at ? new Date(remark.at * 1000) : undefined,
    };
    const comment = Object.assign(this.comments.get(remark.id) ?? {}, fresh);
    this.comments.set(remark.id, comment);
    return comment;
  }
}

export function asRange({ start, end }: protocol.Thread["range"]): Range {
  return new Range(start.line, start.character, end.line, end.character);
}

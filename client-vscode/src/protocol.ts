/** The server's own messages, as docs/protocol.md describes them. */

import { type FoldingRange, NotificationType, RequestType, type Range } from "vscode-languageclient/node";

export const SCHEME = "handoff";
export const PREFIX = "handoff.";
export const VIEWS = ["reviews", "items", "records", "journal"] as const;

export type View = (typeof VIEWS)[number];
export type Tone = "" | "good" | "warning" | "bad" | "muted";
export type Arguments = Record<string, unknown>;

export interface Command {
  title: string;
  command: string;
  arguments: [Arguments];
}

export interface Action extends Command {
  name: string;
}

export interface Node {
  id: string;
  kind: string;
  label: string;
  description: string;
  tooltip: string;
  icon: string;
  tone: Tone;
  hasChildren: boolean;
  expanded: boolean;
  lead: string;
  checked: boolean | null;
  current: boolean;
  uri?: string | null;
  command?: Command | null;
  actions: Action[];
}

export interface Remark {
  id: string;
  author: string;
  role: "reviewer" | "author" | "person";
  body: string;
  at?: number | null;
}

export interface Thread {
  id: string;
  uri: string;
  range: Range;
  label: string;
  title: string;
  detail: string;
  current: boolean;
  own: boolean;
  undecided: boolean;
  resolved: boolean;
  comments: Remark[];
  actions: Action[];
  replies: (Action & { field: string })[];
}

export interface ShownFinding {
  id: string;
  uri: string;
  range: Range;
  edit?: Arguments;
}

export interface Status {
  text: string;
  tooltip: string;
  icon: string;
  tone: Tone;
  applies: string[];
  steps?: string[];
  command?: Command | null;
  badges: Partial<Record<View, number>>;
  captions: Partial<Record<View, string>>;
}

export interface Question {
  title: string;
  prompt: string;
  value: string;
  multiline: boolean;
  choices?: { id: string; label: string; description: string; picked: boolean }[] | null;
  many: boolean;
}

export interface Diff {
  title: string;
  uri: string;
  files: { path: string; uri: string; before: string | null; after: string | null }[];
}

export interface Program {
  title: string;
  command: [string, ...string[]];
  cwd: string;
}

export interface Configuration {
  path: string;
  settings: Record<string, Record<string, unknown> | undefined>;
}

export const tree = new RequestType<{ view: View; parent?: string }, Node[], void>("handoff/tree");
export const threads = new RequestType<{ sides: boolean }, Thread[], void>("handoff/threads");
export const sections = new RequestType<object, FoldingRange[] | null, void>("textDocument/foldingRange");
export const focus = new NotificationType<{ uri: string }>("handoff/focus");
export const select = new NotificationType<{ at?: { uri: string; line: number }; finding?: string }>("handoff/select");

export const showFinding = new NotificationType<ShownFinding>("handoff/showFinding");
export const didApplyFix = new RequestType<{ uri: string; preview: string }, boolean, void>("handoff/didApplyFix");
export const didChange = new NotificationType<{ views: string[] }>("handoff/didChange");
export const status = new NotificationType<Status>("handoff/status");
export const closeDocument = new NotificationType<{ uri: string }>("handoff/closeDocument");
export const ask = new RequestType<Question, string | string[] | null, void>("handoff/ask");
export const showDiff = new RequestType<Diff, null, void>("handoff/showDiff");
export const showPage = new NotificationType<{ uri: string; line?: number | null }>("handoff/showPage");
export const copy = new RequestType<{ text: string }, boolean, void>("handoff/copy");
export const runInTerminal = new RequestType<Program, null, void>("handoff/runInTerminal");

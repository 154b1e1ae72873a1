/** Turns a click or a key into the server's command. The server asks for the rest and shows the result. */

import { commands, type Disposable, Uri, window } from "vscode";
import { entryOf, VARIANTS } from "./entries";
import type { Contributions } from "./manifest";
import { type Action, type Arguments, PREFIX } from "./protocol";
import type { Server } from "./server";
import { toServer } from "./uris";

/** A row or a comment thread: something whose menu was opened. */
interface Subject {
  actions: Action[];
}

export function routeCommands(server: Server, { menus }: Contributions): Disposable[] {
  const onViews = new Set(menus["view/title"].map(({ command }) => command));

  async function run(entry: string, sources: unknown[]): Promise<unknown> {
    const [source] = sources;
    // A row that is being redrawn arrives as nothing. Going by the cursor instead would hit something else.
    if (sources.length && !source && !onViews.has(PREFIX + entry)) return undefined;
    const action = isSubject(source) && source.actions.find((each) => entryOf(each) === entry);
    if (action) return server.execute(action.name, action.arguments[0]);
    const { name, ...fixed } = VARIANTS[entry] ?? { name: entry };
    return server.execute(name, { ...fixed, ...argumentsFrom(source) });
  }

  server.middleware.executeCommand = (command, sources) => run(command.slice(PREFIX.length), sources);
  return Object.keys(VARIANTS).map((entry) =>
    commands.registerCommand(PREFIX + entry, (...sources: unknown[]) => run(entry, sources)),
  );
}

function isSubject(source: unknown): source is Subject {
  return typeof source === "object" && source !== null && "actions" in source;
}

function argumentsFrom(source: unknown): Arguments {
  const usual = { interactive: true, at: cursor() };
  if (source instanceof Uri) {
    return toServer(source) === usual.at?.uri ? usual : { ...usual, at: { uri: toServer(source) } };
  }
  if (typeof source !== "object" || source === null || isSubject(source)) return usual;
  // The server's own commands are complete; a key binding gives just some arguments.
  return "interactive" in source ? source : { ...usual, ...source };
}

function cursor(): { uri: string; line: number; endLine: number } | undefined {
  const editor = window.activeTextEditor;
  if (!editor) return undefined;
  const { start, end, isSingleLine } = editor.selection;
  const endLine = !isSingleLine && end.character === 0 ? end.line - 1 : end.line;
  return { uri: toServer(editor.document.uri), line: start.line, endLine };
}

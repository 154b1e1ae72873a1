/** Turns a click or a key into the server's command. The server asks for the rest and shows the result. */

import { commands, type Disposable, Uri, window } from "vscode";
import { type Action, type Arguments, PREFIX } from "./protocol";
import type { Server } from "./server";
import variants from "./variants.json";

/** A row or a comment thread: something whose menu was opened. */
interface Subject {
  actions: Action[];
}

export function routeCommands(server: Server): Disposable[] {
  const run = async (name: string, fixed: Arguments, source: unknown) => {
    const given = await argumentsFrom(source, name);
    return given && server.execute(name, { ...given, ...fixed });
  };
  server.middleware.executeCommand = (command, [source]) => run(command.slice(PREFIX.length), {}, source);
  return Object.entries(variants).map(([id, { name, ...fixed }]) =>
    commands.registerCommand(id, (source: unknown) => run(name, fixed, source)),
  );
}

/** A menu's `when` clause looks for `,accept,` in this. */
export function contextValue(names: string[]): string {
  return `,${names.join(",")},`;
}

async function argumentsFrom(source: unknown, name: string): Promise<Arguments | undefined> {
  if (isSubject(source)) {
    const fitting = source.actions.filter((action) => action.name === name);
    if (fitting.length) return (await choose(fitting))?.arguments[0];
  } else if (source instanceof Uri) {
    const isActive = source.toString() === window.activeTextEditor?.document.uri.toString();
    return { interactive: true, at: isActive ? cursor() : { uri: source.toString() } };
  } else if (typeof source === "object" && source !== null) {
    // A lens's arguments are complete; a person's own key binding may give just some.
    return "interactive" in source ? source : { interactive: true, at: cursor(), ...source };
  }
  return { interactive: true, at: cursor() };
}

function isSubject(source: unknown): source is Subject {
  return typeof source === "object" && source !== null && "actions" in source;
}

/** Menus are fixed in the manifest, so one entry may stand for several of a row's actions. */
async function choose(actions: Action[]): Promise<Action | undefined> {
  if (actions.length === 1) return actions[0];
  return window.showQuickPick(actions.map((action) => ({ ...action, label: action.title })));
}

function cursor(): Arguments | undefined {
  const editor = window.activeTextEditor;
  if (!editor) return undefined;
  const { start, end, isSingleLine } = editor.selection;
  const endLine = !isSingleLine && end.character === 0 ? end.line - 1 : end.line;
  return { uri: editor.document.uri.toString(), line: start.line, endLine };
}

/** The Settings editor as a window on config.toml: a change here is written there, and the file is the truth. */

import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { commands, ConfigurationTarget, type Disposable, env, Uri, window, workspace } from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import type { Contributions } from "./manifest";
import { withoutLinks } from "./plain";
import { type Configuration, PREFIX } from "./protocol";
import { serially } from "./serially";
import type { Server } from "./server";

export function mirrorSettings(server: Server, contributions: Contributions, extension: string): Disposable[] {
  const keys = mirroredKeys(contributions);
  const editor = () => workspace.getConfiguration("handoff");
  // What the editor held after the last exchange. A value that differs now is the person's doing.
  const known = new Map(keys.map((key) => [key, editor().get(key)]));
  const isChanged = (key: string) => !isDeepStrictEqual(editor().get(key), known.get(key));
  const unlessDefault = (key: string, value: unknown) =>
    isDeepStrictEqual(value, editor().inspect(key)?.defaultValue) ? undefined : value;

  const exchange = serially(server.log, async () => {
    if (!server.running()) return;
    for (const key of keys.filter(isChanged)) {
      known.set(key, editor().get(key));
      const value = unlessDefault(key, editor().get(key));
      await server.execute("config.set", { key: inFile(key), value }).catch(report);
    }
    const { settings } = (await server.execute("config.show", {})) as Configuration;
    for (const key of keys) {
      const [table = "", name = ""] = inFile(key).split(".");
      const value = settings[table]?.[name];
      if (isChanged(key) || isDeepStrictEqual(value, known.get(key))) continue;
      await editor().update(key, unlessDefault(key, value), ConfigurationTarget.Global);
      known.set(key, value);
    }
  });
  server.watch("config", exchange);

  return [
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("handoff")) exchange();
    }),
    commands.registerCommand("handoff.openSettings", () => {
      // These settings belong to the machine where the agents run.
      const command = env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
      return commands.executeCommand(command, { query: `@ext:${extension}` });
    }),
    commands.registerCommand("handoff.openConfig", () => openConfig(server).catch(report)),
  ];
}

/** `review.maxRounds` is `max_rounds` in the table `[review]`. */
function inFile(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function mirroredKeys({ configuration }: Contributions): string[] {
  const keys = configuration.flatMap(({ properties }) => Object.keys(properties));
  return keys.map((key) => key.slice(PREFIX.length)).filter((key) => /^(review|journal)\./.test(key));
}

async function openConfig(server: Server): Promise<void> {
  const { path } = (await server.execute("config.show", {})) as Configuration;
  await window.showTextDocument(Uri.file(path).with(existsSync(path) ? {} : { scheme: "untitled" }));
}

function report(error: unknown): void {
  if (!(error instanceof ResponseError)) throw error;
  void window.showErrorMessage(withoutLinks(error.message));
}

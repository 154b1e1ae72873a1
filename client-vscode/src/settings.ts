/** The Settings editor as a window on config.toml: a change here is written there, and the file is the truth. */

import { isDeepStrictEqual } from "node:util";
import { commands, ConfigurationTarget, type Disposable, env, l10n, window, workspace } from "vscode";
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
  const show = (key: string, value: unknown) =>
    editor().update(key, unlessDefault(key, value), ConfigurationTarget.Global);

  const exchange = serially(server.log, async () => {
    if (!server.running()) return;
    for (const key of keys.filter(isChanged)) {
      const [was, value] = [known.get(key), editor().get(key)];
      try {
        await server.execute("config.set", { key: inFile(key), value: unlessDefault(key, value), was });
        known.set(key, value);
      } catch (error) {
        if (!(error instanceof ResponseError)) throw error;
        void report(error);
        // The file may be unreadable, and the editor must not show a value that doesn't hold.
        if (isDeepStrictEqual(editor().get(key), value)) await show(key, was);
      }
    }
    const { settings } = (await server.execute("config.show", {})) as Configuration;
    for (const key of keys) {
      const [table = "", name = ""] = inFile(key).split(".");
      const value = settings[table]?.[name];
      if (isChanged(key) || isDeepStrictEqual(value, known.get(key))) continue;
      await show(key, value);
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
    commands.registerCommand("handoff.openConfig", () => server.execute("config.show", { interactive: true })),
  ];
}

/** `review.maxRounds` is `max_rounds` in the table `[review]`. */
function inFile(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** A key without a table, such as `path`, is the extension's own. */
function mirroredKeys({ configuration }: Contributions): string[] {
  const keys = configuration.flatMap(({ properties }) => Object.keys(properties));
  return keys.map((key) => key.slice(PREFIX.length)).filter((key) => key.includes("."));
}

async function report({ message }: Error): Promise<void> {
  if (await window.showErrorMessage(withoutLinks(message), l10n.t("Open config.toml"))) {
    await commands.executeCommand("handoff.openConfig");
  }
}

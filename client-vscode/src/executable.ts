/** Finding `handoff`. Nothing in a workspace has a say in it. */

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { workspace } from "vscode";

export function configuredPath(): string {
  return expandHome(workspace.getConfiguration("handoff").get("path", "").trim());
}

/** A configured path is the only candidate, so that a mistake in it is reported and not papered over. */
export function findExecutable(): string | undefined {
  const candidates = configuredPath() ? [configuredPath()] : usualPlaces();
  return candidates.find((path) => isAbsolute(path) && isProgram(path));
}

/** An editor started from the desktop often lacks the shell's PATH; `handoff setup` leaves a launcher. */
function usualPlaces(): string[] {
  const usualState = process.platform === "darwin" ? "~/Library/Application Support" : "~/.local/state";
  const ownHome = process.env.HANDOFF_HOME ?? "";
  const state = ownHome === "" ? `${usualState}/handoff-review` : ownHome;
  const folders = [...(process.env.PATH ?? "").split(delimiter), "~/.local/bin", `${state}/bin`];
  return folders.map((folder) => join(expandHome(folder), "handoff"));
}

function expandHome(path: string): string {
  return path.replace(/^~(?=\/)/, homedir);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

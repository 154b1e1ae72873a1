// What a reviewer may read. The agents' own read-only modes let it read any file, their credentials included.

import { existsSync, realpathSync } from "node:fs";
import { resolve, sep } from "node:path";

export const READING_TOOLS = ["read", "grep", "glob"];

const ENV_FILE = /\/\.env(?!\.(example|sample|template)$)(\.[^/]*)?$/;
const OUT_OF_BOUNDS = "A reviewer may only read, and only the workspace and its own temp folder.";

const real = (path) => (existsSync(path) ? realpathSync.native(path) : path);
const isWithin = (path, folder) => (path + sep).startsWith(folder + sep);

/** Why this call is refused, or undefined. `secrets` are real paths. */
export function objection(tool, path, { workspace, scratch, secrets = [] }) {
  const given = String(path || ".");
  const target = real(resolve(workspace, given));
  const climbs = given.split(sep).includes(".."); // past a link, `..` leads somewhere else than it reads
  if (!READING_TOOLS.includes(tool) || climbs) return OUT_OF_BOUNDS;
  const isOwn = scratch && isWithin(target, real(scratch));
  if (!isOwn && !isWithin(target, real(workspace))) return OUT_OF_BOUNDS;
  // The tool might make another path of it, as by expanding `~`.
  if (!existsSync(target)) return `There is no ${given} in the workspace.`;
  if (isOwn) return undefined;
  if (ENV_FILE.test(target) || secrets.some((secret) => isWithin(target, secret)))
    return "A reviewer may not read a secret file.";
  const searched = tool === "grep" && secrets.find((secret) => isWithin(secret, target));
  return searched ? `That would search ${searched}, which is secret. Use the lab's search.` : undefined;
}

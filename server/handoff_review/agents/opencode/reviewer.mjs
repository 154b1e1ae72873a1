// Runs inside a reviewer's OpenCode: guards its reading, titles its session, and gives up on a refusing model.

import { readFileSync } from "node:fs";

import { objection } from "../shared/plugin/plugin_guard.mjs";
import { Link, quietly } from "../shared/plugin/plugin_link.mjs";
import { commandHooks } from "./command.mjs";

const MAX_RETRIES = 3;
const MAX_RETRY_WAIT_MS = 60000;

// Not in the config, where OpenCode would expand `{file:…}` in a title.
const { title, launcher, chat, ...bounds } = JSON.parse(readFileSync(process.env.HANDOFF_OPENCODE_REVIEW));

export const HandoffReviewer = async ({ client, directory }) => {
  const guard = {
    async "tool.execute.before"({ tool }, { args }) {
      const path = tool === "read" ? args?.filePath : args?.path;
      const cause = objection(tool, path, { ...bounds, workspace: directory });
      if (cause) throw new Error(cause);
    },
  };
  if (chat) {
    if (!launcher) return guard;
    const link = new Link({ launcher, agent: "opencode" });
    link.open();
    return { ...guard, ...commandHooks(client, link, () => ({ session: chat, cwd: directory })) };
  }
  return {
    ...guard,

    // An organisation's remote settings arrive whatever the config folder holds.
    async config(config) {
      config.mcp = {};
    },

    "chat.message": quietly(({ sessionID }) =>
      client.session.update({ path: { id: sessionID }, body: { title } }),
    ),

    event: quietly(async ({ event: { properties } }) => {
      const { type, attempt, next, message } = properties.status ?? {};
      if (type !== "retry" || (attempt <= MAX_RETRIES && next - Date.now() < MAX_RETRY_WAIT_MS)) return;
      process.stderr.write(`\nThe model kept failing: ${message}\n`, () => process.exit(1));
    }),
  };
};

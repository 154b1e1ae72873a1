// Runs inside a reviewer's OpenCode: allows only our tools, titles its session, and gives up on a refusing model.

import { readFileSync } from "node:fs";

import { Link, quietly } from "../shared/plugin/plugin_link.mjs";
import { commandHooks } from "./command.mjs";

const MAX_RETRIES = 3;
const MAX_RETRY_WAIT_MS = 60000;

// Not in the config, where OpenCode would expand `{file:…}` in a title.
const { title, launcher, chat, servers } = JSON.parse(readFileSync(process.env.HANDOFF_OPENCODE_REVIEW));

export const HandoffReviewer = async ({ client, directory }) => {
  const guard = {
    // An organisation's remote settings arrive whatever the config folder holds.
    async config(config) {
      config.mcp = servers;
    },

    async "tool.execute.before"({ tool }) {
      if (!tool.startsWith("lab_")) throw new Error("A reviewer may use only the lab's tools.");
    },
  };
  if (chat) {
    if (!launcher) return guard;
    const link = new Link({ launcher, agent: "opencode" });
    link.open();
    const hooks = commandHooks(client, link, () => ({ session: chat, cwd: directory }));
    return { ...guard, ...hooks, config: (config) => Promise.all([guard.config(config), hooks.config(config)]) };
  }
  return {
    ...guard,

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

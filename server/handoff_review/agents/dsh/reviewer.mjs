// Runs inside a reviewer's DSH: keeps its session read-only and titled.

import { execFile } from "node:child_process";
import { promisify } from "node:util";

import { Link, quietly } from "../shared/plugin/plugin_link.mjs";
import { REVIEWER_PRESET, addCommand, confine, isReviewer } from "./shared.mjs";

export const name = "handoff-reviewer";
export const inject = ["agents", "tools", "permissionPresets", "sessionTitle"];

export function apply(ctx, { title, command, tools, chat }) {
  const ours = tools.map((tool) => addTool(ctx, command, tool));
  ctx.on("agent/created", ({ agent }) => {
    confine(agent, ours);
    if (!isReviewer(agent.session.snapshotEvents())) return;
    // A resumed session has the mode that it recorded, which a person may have changed.
    ctx.permissionPresets.set(agent.session, REVIEWER_PRESET);
    if (!chat && ctx.sessionTitle.get(agent.session)?.title !== title)
      ctx.sessionTitle.rename(agent.session, title);
  });
  // The session list takes titles from these summaries, which DSH doesn't wait for when it exits.
  ctx.on(
    "agent/turn-stopping",
    quietly(({ agent }) => ctx.get("sessionProjectionCache").write(agent.session)),
  );
  if (chat) openChat(ctx, chat);
}

/** Not through DSH's MCP client: that is either late for the first prompt, or gives a call one minute. */
function addTool(ctx, [program, ...words], tool) {
  const name = `mcp__lab__${tool.name}`;
  ctx.tools.register({
    name,
    description: tool.description,
    parameters: tool.inputSchema,
    output: { schema: { type: "string" }, render: (_given, text) => [{ type: "text", text }] },
    async execute(given, { signal }) {
      const call = promisify(execFile)(program, [...words, tool.name], { signal, maxBuffer: Infinity });
      call.child.stdin.on("error", () => {}).end(JSON.stringify(given));
      return (await call).stdout;
    },
  });
  return name;
}

function openChat(ctx, { session, cwd, launcher }) {
  // The page has no address for a session; it opens the one that it remembers.
  const remembered = JSON.stringify(JSON.stringify({ sessionId: session })).replaceAll("<", "\\u003c");
  const script = `<script>localStorage.setItem("dsh.sessions.current", ${remembered})</script>`;
  ctx.inject(["webServer"], (web) => {
    web.effect(() => web.webServer.tapIndex((page) => page.replace("<head>", () => `<head>${script}`)));
  });
  if (!launcher) return;
  const link = new Link({ launcher, agent: "dsh" });
  link.open();
  ctx.effect(() => () => link.close());
  addCommand(ctx, link, () => ({ session, cwd }));
}

// What the person's own DSH and a reviewer's DSH both need.

import { existsSync, readdirSync, realpathSync, watch } from "node:fs";
import { join, resolve, sep } from "node:path";

import { quietly } from "../shared/plugin/plugin_link.mjs";

export const REVIEWER_PRESET = "handoff-reviewer";
const RECENT_REVIEWERS = 8;
const ENV_FILE = /\/\.env(?!\.(example|sample|template)$)(\.[^/]*)?$/;

export function addCommand(ctx, link, about) {
  ctx.inject(["commands"], ({ commands }) => {
    commands.register({
      name: "handoff-review",
      description: "Have another agent review this session's changes",
      input: { hint: "[focus] | show | accept | reject | feedback | revision | help" },
      handler: async ({ agent, rawInput }) => ({
        kind: "success",
        text: await link.command(about(agent.session), rawInput.trim()),
      }),
    });
  });
}

/** A reviewer's session is born with our preset, so its log tells wherever it is opened. */
export function isReviewer(records) {
  return records.find(({ type }) => type === "permission/preset")?.data.preset === REVIEWER_PRESET;
}

/** Leaves it only these tools. `objection` may still refuse a call of one, by giving the cause. */
export function confine(agent, allowed, objection = () => undefined) {
  const tools = agent.ctx.get("tools");
  tools.guard((call) => (allowed.includes(call.name) ? objection(call) : "A reviewer may only read."));
  tools.restrict({ allow: allowed.filter((name) => tools.get(name, agent)) });
}

/** In the person's own DSH it lacks our tools, and DSH's read-only mode would let it read any file. */
export function confineToWorkspace(agent) {
  const workspace = agent.session.header.cwd;
  confine(agent, ["read", "grep", "glob"], ({ name, arguments: given }) => {
    const path = String((name === "read" ? given?.file_path : given?.path) || ".");
    const whole = resolve(workspace, path);
    // The tool might make another path of it, as by expanding `~`, or by `..` past a link.
    if (!existsSync(whole) || path.split(sep).includes("..")) return `There is no ${path} in the workspace.`;
    const target = realpathSync.native(whole);
    if (!(target + sep).startsWith(realpathSync.native(workspace) + sep))
      return "A reviewer may read only the workspace.";
    return ENV_FILE.test(target) ? "A reviewer may not read a secret file." : undefined;
  });
}

/** A running DSH doesn't notice the sessions that another process makes or renames. */
export async function listReviewers(ctx) {
  const summaries = async () => (await ctx.get("sessionController").list({})).items;
  const isReview = (values) => values.title?.startsWith("Review: ");
  const refresh = quietly(async ({ sessionId, cwd, projections }) => {
    const log = await ctx.get("sessionQuery").observeSession(sessionId);
    log[Symbol.dispose]();
    if (!isReviewer(log.events)) return;
    const { values } = ctx.get("sessionProjectionCache").coldSnapshot(log.header, 0, log.events);
    if (!isReview(values) || values.title === projections?.values.title) return;
    await (await ctx.get("workspaceRegistry").resolveByPath(cwd))?.attachSession(sessionId);
    ctx.emit(
      "api-session/added",
      (await summaries()).find((summary) => summary.sessionId === sessionId),
    );
  });
  const closed = (await summaries()).filter(({ agentAvailable, origin }) => !agentAvailable && !origin);
  const newestFirst = closed.filter(({ projections }) => !projections || isReview(projections.values));
  for (const summary of newestFirst.slice(0, RECENT_REVIEWERS)) await refresh(summary);
}

/** DSH locks a session from the first look at it until it exits. The next round asks by touching the lock. */
export function yieldToNextRound(ctx, agent) {
  const sessions = join(ctx.get("profileContext").home, "sessions");
  const locks = readdirSync(sessions).map((folder) => join(sessions, folder, agent.id, "session.lock"));
  // DSH has no call that closes one session, so we end the effect that keeps it open.
  const keepsItOpen = (effect) =>
    effect[Symbol.for("cordis.effect")]?.label === `agentLoop.lifecycle(${agent.id})`;
  const release = quietly(() => {
    if (agent.status === "idle")
      return [...ctx.get("sessionController").agents.ctx.fiber._disposables].find(keepsItOpen)();
  });
  const watcher = watch(locks.find(existsSync), { persistent: false }, release).on("error", () => {});
  agent.ctx.effect(() => () => watcher.close());
}

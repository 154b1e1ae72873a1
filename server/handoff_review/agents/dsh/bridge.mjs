// Runs inside DSH and passes messages between its sessions and the hub.

import { randomUUID } from "node:crypto";

import { Link, quietly } from "../shared/plugin/plugin_link.mjs";
import { loadTools } from "../shared/plugin/plugin_tools.mjs";
import { watchJudge } from "./judge.mjs";
import { addCommand, confineToWorkspace, isReviewer, listReviewers, yieldToNextRound } from "./shared.mjs";

export const name = "handoff-review";
export const inject = ["agents", "tools"];

const SOURCE = "handoff-review";
const textOf = (blocks) => blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");

export function apply(ctx, { launcher, socket, unawaited }) {
  const profile = ctx.get("profileContext")?.name ?? "web";
  const roots = new WeakMap();
  const turns = new WeakMap();

  /** A subagent's work counts as its parent's. A fork has a parent too, and is a session of its own. */
  function rootOf(session) {
    const { origin, parentSession } = session.header;
    if (origin === "subagent" && !roots.has(session)) {
      const parent = ctx.agents.get(parentSession)?.session;
      if (parent) roots.set(session, rootOf(parent));
    }
    return roots.get(session) ?? session;
  }

  function about(session) {
    const root = rootOf(session);
    const { provider, model } = root.requestHeader()?.config ?? {};
    const title = ctx.get("sessionTitle")?.get(root)?.title;
    const mode = ctx.get("permissionPresets")?.current(root);
    const attended = !/^(headless|sdk)/.test(profile);
    const cwd = ctx.get("workingDirectory")?.get(session) ?? session.header.cwd;
    return { session: root.id, cwd, traits: { title, provider, model, mode, attended, pid: process.pid } };
  }

  const tell = (session, kind, fields) => link.tell({ ...about(session), kind, ...fields });
  const isRoot = (session) => session.header.origin !== "subagent";
  const open = () => ctx.agents.list().filter((agent) => isRoot(agent.session));
  const on = (event, listener) => ctx.on(event, (...given) => void quietly(listener)(...given));

  const link = new Link({
    launcher,
    socket,
    agent: "dsh",
    env: { HANDOFF_DSH_PROFILE: profile },
    sessions: () => open().map((agent) => about(agent.session)),
    requests: requests(ctx),
  });
  link.open();
  ctx.effect(() =>
    quietly(async () => {
      for (const agent of open()) await quietly(tell)(agent.session, "end");
      await link.close();
    }),
  );

  const guard = quietly((agent) => {
    if (!isReviewer(agent.session.snapshotEvents())) return;
    confineToWorkspace(agent);
    yieldToNextRound(ctx, agent);
  });
  open().forEach(guard);
  on("agent/created", ({ agent, source }) => {
    guard(agent);
    const parent = agent.session.header.parentSession;
    if (isRoot(agent.session))
      tell(agent.session, "start", { resumed: source === "resume", from: parent && "fork", parent });
  });
  on("agent/disposed", ({ agent }) => isRoot(agent.session) && tell(agent.session, "end"));

  // Subagents may outlive their parent's turn, so for us the turn lasts until the last of them stops.
  on("session/event", (session, { type, data }) => {
    const root = rootOf(session);
    if (!isRoot(root)) return;
    if (!turns.has(root)) turns.set(root, { running: new Set(), announced: false, reply: "" });
    const turn = turns.get(root);
    if (type === "turn/start") turn.running.add(session);
    if (type === "turn/end") turn.running.delete(session);
    if (session === root) follow(root, turn, type, data);
    if (type === "turn/end" && turn.running.size === 0) {
      tell(root, "turn", { reply: turn.reply, interrupted: turn.interrupted });
      turns.delete(root);
    }
  });

  function follow(session, turn, type, data) {
    if (type === "user/message") {
      const byPerson = data.source.kind === "user";
      const matters = byPerson || data.source.kind === SOURCE;
      // `/compact` adds a message outside any turn, and no turn's end would follow it.
      if (!matters && turn.running.size === 0) return;
      if (matters || !turn.announced)
        tell(session, "prompt", { text: matters ? textOf(data.content) : "", byPerson });
      turn.announced = true;
      // An answer that came after the tool had stopped waiting.
      if (data.source.kind === "user-question-reply") tellAnswers(session, JSON.parse(textOf(data.content)));
    } else if (type === "assistant/message") {
      turn.reply = textOf(data.message.content) || turn.reply;
    } else if (type === "turn/end") {
      turn.interrupted = data.reason.kind === "aborted";
    } else if (type === "command/run" && data.name === "goal") {
      turn.typingGoal = true;
    } else if (type === "goal/change" && turn.typingGoal && ["create", "edit"].includes(data.operation)) {
      turn.goal = data.goal.objective;
    } else if (type === "command/done") {
      turn.typingGoal = false;
    } else if (type === "session/title" || type === "permission/preset") {
      queueMicrotask(quietly(() => tell(session, "traits")));
    }
    // A goal that the person typed is a prompt, once there is a turn for it to belong to.
    if (turn.goal && turn.announced) {
      tell(session, "prompt", { text: turn.goal, byPerson: true });
      turn.goal = undefined;
    }
  }

  function tellAnswers(session, { questions, answers }) {
    const given = questions.map(({ id }) => answers.find((answer) => answer.id === id) ?? {});
    const chosen = given.map(({ selected = [], custom }) => [...selected, custom]);
    tell(session, "answers", { questions, answers: chosen });
  }

  const report = quietly((kind, { agent, callId, name: tool, arguments: given }, result) => {
    const event = { ...about(agent.session), kind, call: callId, tool, arguments: given };
    const awaited = !unawaited.includes(tool);
    if (result) {
      const { exitCode, approved } = result.value ?? {};
      Object.assign(event, { failed: result.isError, exitCode, approved });
      if (awaited) event.output = textOf(result.content);
      if (tool === "ask_user_question" && result.value?.answers)
        quietly(tellAnswers)(agent.session, { ...given, ...result.value });
    }
    return awaited ? link.ask(event) : link.tell(event);
  });
  ctx.on("tools/execute", async (call, next) => {
    await report("call", call);
    let result = { isError: true, content: [] };
    try {
      return (result = await next());
    } finally {
      await report("result", call, result);
    }
  });

  // An interrupted call always fails in DSH. The model still reads the hub's answer, and not an error.
  const answers = new WeakMap();
  const toolsLoaded = loadTools(launcher, ({ name, description, schema, call }) =>
    ctx.tools.register({
      name,
      description,
      parameters: schema,
      output: { schema: { type: "string" }, render: (_given, text) => [{ type: "text", text }] },
      execute: (given, execution) =>
        call(rootOf(execution.agent.session).id, given, execution.signal).catch((error) => {
          if (execution.signal.aborted) answers.set(execution, [{ type: "text", text: error.message }]);
          throw error;
        }),
      finalizeContent: (execution) => answers.get(execution),
    }),
  );
  ctx.on("agent/created", quietly(toolsLoaded));

  // The page opens blank sessions long before they are used, so the notes are fetched at the first request.
  const notes = new WeakMap();
  const notesFor = quietly(async ({ session }) => {
    if (!notes.has(session) && isRoot(session) && !session.requestHeader()) {
      notes.set(session, link.ask({ ...about(session), kind: "context" }));
    }
    return (await notes.get(session))?.context;
  });
  ctx.on("system-prompt/assemble", async (_assembly, { agent }, next) => {
    const text = agent?.status === "running" && (await notesFor(agent));
    const assembly = await next();
    // With interpolation, braces in the notes would fail the turn.
    return text
      ? { ...assembly, contexts: [...assembly.contexts, { name, text, interpolate: false }] }
      : assembly;
  });

  addCommand(ctx, link, about);
  watchJudge(ctx, (session, kind, fields) =>
    session ? tell(session, kind, fields) : link.tell({ kind, ...fields }),
  );
}

function requests(ctx) {
  return {
    /** The permission presets that have been in force since the person's last prompt. */
    presets({ session }) {
      let presets = [];
      for (const { type, data } of ctx.agents.get(session).session.snapshotEvents()) {
        if (type === "permission/preset") presets.push(data.preset);
        if (type === "user/message" && data.source.kind === "user") presets = presets.slice(-1);
      }
      return { presets };
    },

    // Auto review takes a message with a source of our own for a fact, and never for the person's word.
    deliver({ session, text, wake }) {
      const message = {
        id: randomUUID(),
        role: "user",
        content: [{ type: "text", text }],
        source: { kind: SOURCE },
      };
      ctx.agents.get(session)[wake ? "followup" : "inject"](message);
      return { done: true };
    },

    // The page draws a command's records, and the model never sees them.
    notify({ session, text }) {
      const log = ctx.agents.get(session).session;
      const commandId = `cmd-${randomUUID()}`;
      log.append("command/run", { commandId, name, source: { kind: "user" } });
      log.append("command/done", { commandId, kind: "success", text });
      quietly(listReviewers)(ctx);
      return { done: true };
    },
  };
}

// Runs inside OpenCode and passes messages between its sessions and the hub.

import { Link, PATIENCE_MS, quietly } from "../shared/plugin/plugin_link.mjs";
import { loadTools } from "../shared/plugin/plugin_tools.mjs";
import { commandHooks, toast } from "./command.mjs";

const OURS = { handoffReview: true };

export function bridge({ client, directory }, { launcher, socket, unawaited }) {
  const sessions = new Map();
  const attended = !process.argv.slice(2).includes("run");
  const describe = async (id) => (await client.session.get({ path: { id }, throwOnError: true })).data;
  // A new fork has no agent of its own.
  const lastPrompt = async (id) =>
    (await client.session.messages({ path: { id } })).data.findLast(({ info }) => info.role === "user")?.info ?? {};

  /** What we hold about a session. A subagent's work counts as its parent's. */
  async function meet(id, created) {
    if (sessions.has(id)) return sessions.get(id);
    const info = created ?? (await describe(id));
    const parent = info.parentID && (await meet(info.parentID));
    if (!sessions.has(id)) {
      const session = { id, info, calls: new Map(), prompts: [], reply: "" };
      session.root = parent?.root ?? session;
      sessions.set(id, session);
      if (created && !parent) tell(session, "start", { resumed: false, from: originOf(info) });
    }
    return sessions.get(id);
  }

  /** The terminal's `/clear` and `/new` make a session with an agent. A server's sessions are unrelated. */
  function originOf({ title, agent }) {
    if (/ \(fork #\d+\)$/.test(title)) return "fork";
    return agent && /\btui\b/.test(process.argv[1]) ? "clear" : undefined;
  }

  function about({ info, root }) {
    const { title, agent, model } = root.info;
    const traits = { mode: agent, provider: model?.providerID, model: model?.id, attended, pid: process.pid };
    if (!/^New session - \d{4}-/.test(title)) traits.title = title;
    return { session: root.id, cwd: info.directory ?? directory, traits };
  }

  const tell = (session, kind, fields) => link.tell({ ...about(session), kind, ...fields });
  const roots = () => [...sessions.values()].filter((session) => session.root === session);

  const link = new Link({
    launcher,
    socket,
    agent: "opencode",
    sessions: () => roots().map(about),
    requests: {
      // Without its agent, a session that is only planning would run the message as `build`.
      async deliver({ session: id, text }) {
        const stored = await describe(id);
        const { agent, model } = sessions.get(id).lastMessage ?? (stored.agent ? stored : await lastPrompt(id));
        const body = { agent, variant: model?.variant, parts: [{ type: "text", text, metadata: OURS }] };
        if (model) body.model = { providerID: model.providerID, modelID: model.modelID ?? model.id };
        return { done: !(await client.session.promptAsync({ path: { id }, body })).error };
      },
      notify: async ({ text }) => ({ done: await toast(client, text) }),
    },
  });
  link.open();

  function report(session, kind, call, fields) {
    const event = { ...about(session), kind, call, ...session.calls.get(call), ...fields };
    if (kind === "result" && !session.calls.delete(call)) return undefined;
    return unawaited.includes(event.tool) ? link.tell({ ...event, output: "" }) : link.ask(event);
  }

  // A prompt typed during a turn is stored at once, and is heard only when the running tools have ended.
  function hearPrompts(session) {
    for (const prompt of session.prompts.splice(0)) tell(session, "prompt", prompt);
  }

  const questions = new Map();
  function follow(session, type, { info, part, error, id, requestID, reply, tool }) {
    if (type === "message.part.updated" && part.type === "tool" && part.state.status === "error") {
      // A call that fails gets no `tool.execute.after`.
      report(session, "result", part.callID, { failed: true, output: part.state.error });
    } else if (type === "permission.asked" && tool) {
      questions.set(id, tool.callID);
      tell(session, "waiting", { call: tool.callID, waiting: true });
    } else if (type === "permission.replied" && questions.has(requestID)) {
      const call = questions.get(requestID);
      questions.delete(requestID);
      if (reply === "reject") report(session, "result", call, { failed: true, ran: 0 });
      else tell(session, "waiting", { call, waiting: false });
    } else if (type === "session.deleted") {
      if (session.root === session) tell(session, "end");
      sessions.delete(session.id);
    } else if (session.root !== session) {
      return;
    } else if (type === "session.updated") {
      const before = JSON.stringify(about(session));
      session.info = info;
      if (JSON.stringify(about(session)) !== before) tell(session, "traits");
    } else if (type === "session.error") {
      session.interrupted = error?.name === "MessageAbortedError";
    } else if (type === "session.idle" && session.busy) {
      hearPrompts(session);
      tell(session, "turn", { reply: session.reply, interrupted: session.interrupted });
      Object.assign(session, { busy: false, lastReply: session.reply, reply: "", interrupted: false });
    }
  }

  const tool = {};
  const schemas = new Map();
  const toolsLoaded = loadTools(launcher, ({ name, description, schema, call }) => {
    const execute = async (given, { sessionID, abort }) =>
      call((await meet(sessionID)).root.id, given, abort);
    tool[name] = { description, args: schema.properties, execute };
    schemas.set(name, schema);
  });

  const watching = {
    async event({ event: { type, properties } }) {
      if (type === "session.created") await meet(properties.info.id, properties.info);
      const session = sessions.get(properties.sessionID ?? properties.part?.sessionID ?? properties.info?.id);
      if (session) follow(session, type, properties);
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      await toolsLoaded();
      const resumed = !sessions.has(sessionID);
      const session = await meet(sessionID);
      if (session.root !== session) return;
      const first = !session.lastMessage;
      // OpenCode asks for no approval: the person leaves the plan agent and goes on.
      if (session.lastMessage?.agent === "plan" && message.agent !== "plan" && session.lastReply)
        tell(session, "plan", { text: session.lastReply });
      session.lastMessage = message;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
      const byPerson = typed.length > 0 && !typed.some((part) => part.metadata?.handoffReview);
      session.prompts.push({ text: typed.map((part) => part.text).join("\n"), byPerson });
      const text = first && (await link.ask({ ...about(session), kind: "context", resumed }))?.context;
      if (!text) return;
      const id = `${parts.at(-1).id}n`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      session.prompts.push({ text, byPerson: false });
    },

    "chat.params"({ sessionID }) {
      const session = sessions.get(sessionID);
      session.busy ||= session.prompts.length > 0;
      hearPrompts(session);
    },

    "experimental.text.complete"({ sessionID }, { text }) {
      sessions.get(sessionID).reply = text;
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const session = await meet(sessionID);
      session.calls.set(callID, { tool, arguments: args });
      await report(session, "call", callID);
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const session = await meet(sessionID);
      const { exit, answers } = result?.metadata ?? {};
      if (tool === "question" && answers) tell(session, "answers", { questions: args.questions, answers });
      await report(session, "result", callID, { output: result?.output, exitCode: exit });
    },

    // Left to itself, OpenCode makes every argument of a plugin's tool required.
    "tool.definition"({ toolID }, definition) {
      if (schemas.has(toolID)) definition.jsonSchema = schemas.get(toolID);
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = (await meet(sessionID)).root.id;
    },

    async dispose() {
      roots().forEach((session) => tell(session, "end"));
      await link.close();
    },
  };

  // OpenCode says nothing of a session that it reopens, until the person types in it.
  quietly(async () => {
    const { reopened } = await link.ask({ kind: "reopened", pid: process.pid }, 4 * PATIENCE_MS);
    if (!reopened || !attended) return;
    const id =
      reopened === "last" ? (await client.session.list({ query: { roots: true } })).data[0].id : reopened;
    tell(await meet(id), "start", { resumed: true });
  })();

  const hooks = Object.entries(watching).map(([name, hook]) => [name, quietly(hook)]);
  return {
    ...Object.fromEntries(hooks),
    ...commandHooks(client, link, async (id) => about(await meet(id))),
    tool,
  };
}

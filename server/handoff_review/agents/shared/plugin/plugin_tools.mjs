// The tools of `handoff mcp`, for a plugin to offer as the agent's own: those have no time limit.

import { PATIENCE_MS, asLine, startHandoff, within } from "./plugin_link.mjs";

const GREETING = {
  protocolVersion: "2025-06-18",
  capabilities: {},
  clientInfo: { name: "handoff-review-plugin", version: "1" },
};

/** One request on a connection of its own. */
async function request(launcher, method, params, signal) {
  signal.throwIfAborted();
  let settle;
  let asked = false;
  const answered = new Promise((resolve) => (settle = resolve));
  const send = (message) => server.input.write(asLine({ jsonrpc: "2.0", ...message }));
  const server = startHandoff(launcher, ["mcp"], (message) => {
    if (message.method || (signal.aborted && !asked)) return;
    if (message.id === 2 || message.error) return settle(message);
    send({ method: "notifications/initialized" });
    send({ id: 2, method, params });
    asked = true;
  });
  // The hub answers a cancelled call too, to tell the model what became of it.
  const cancel = async () => {
    send({ method: "notifications/cancelled", params: { requestId: 2 } });
    if (asked) await within(PATIENCE_MS, answered);
    settle({ error: { message: "The call was interrupted." } });
  };
  // The signal outlives the call, and an agent with nothing else to do must not exit during it.
  signal.addEventListener("abort", cancel);
  const keepAlive = setInterval(() => {}, 60000);
  send({ id: 1, method: "initialize", params: GREETING });
  const { result, error } = await Promise.race([answered, server.gone.then(() => ({}))]);
  clearInterval(keepAlive);
  signal.removeEventListener("abort", cancel);
  server.input.end();
  if (!result) throw new Error(error?.message ?? "Handoff Review isn't available. Go on without this tool.");
  return result;
}

/** Calls `offer` with each tool. Returns a wait, for before the first model request, that is bounded. */
export function loadTools(launcher, offer) {
  let loading;
  const load = async () => {
    const { tools } = await request(launcher, "tools/list", {}, AbortSignal.timeout(4 * PATIENCE_MS));
    for (const { name, description, inputSchema } of tools) {
      const call = async (session, given, signal) => {
        const params = { name, arguments: given, _meta: { sessionId: session } };
        const { content, isError } = await request(launcher, "tools/call", params, signal);
        const text = content.map((block) => block.text).join("\n");
        // The agent may drop an interrupted call's result. If the call fails, the hub sends any verdicts again.
        if (isError || signal.aborted) throw new Error(text);
        return text;
      };
      offer({ name, description, schema: inputSchema, call });
    }
  };
  const start = () => within(PATIENCE_MS, (loading = load().catch(() => (loading = undefined))));
  const first = start();
  return () => {
    if (!loading) start();
    return first;
  };
}

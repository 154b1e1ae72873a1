// Copies what DSH's auto review asks and answers. It only watches: nothing here waits for the hub.

import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";

import { quietly } from "../shared/plugin/plugin_link.mjs";

export function watchJudge(ctx, tell) {
  const gated = new AsyncLocalStorage();
  const judged = new WeakSet();
  const questions = new Map();

  async function aroundGate(call, next) {
    const verdict = await gated.run(call, next);
    if (judged.has(call)) noteVerdict(call, verdict);
    return verdict;
  }
  const noteVerdict = quietly(({ agent, callId }, { kind, reason }) =>
    tell(agent.session, "gate", { call: callId, outcome: kind, detail: reason }),
  );

  // To know which call a stream is about, we must be outside the judge, and it may load after us.
  let leave;
  const enter = () => {
    leave?.();
    leave = ctx.on("tools/pre-execute", aroundGate, { prepend: true });
  };
  enter();
  ctx.on("permission-presets/catalog-changed", quietly(enter));

  ctx.on("llm/stream", (options, next) => {
    const call = gated.getStore();
    const candidate = !options.tools?.length && (call || String(options.system).startsWith("REVIEW_POLICY"));
    return candidate
      ? copied(
          next(),
          quietly((seen) => record(options, call, seen)),
        )
      : next();
  });

  function record({ provider, model, system, messages }, call, seen) {
    if (call) judged.add(call);
    const gate = call && { call: call.callId, tool: call.name, arguments: call.arguments };
    tell(call?.agent?.session, "judge", {
      provider,
      model,
      system,
      messages,
      gate,
      judge: judgeName(ctx),
      ...seen,
    });
  }

  ctx.on("session/event", (session, { type, data }) => {
    quietly(() => {
      if (type === "approval/asked") questions.set(data.id, data.callId);
      else if (type !== "approval/decided") return;
      tell(session, "approval", { call: questions.get(data.id), outcome: data.outcome, detail: data.reason });
      if (type === "approval/decided") questions.delete(data.id);
    })();
  });
}

async function* copied(stream, done) {
  const seen = { blocks: [] };
  const note = quietly(({ type, index, text, block, reason }) => {
    if (type === "finish") seen.finish = reason;
    else if (type === "block-end") seen.blocks[index] = { type: block.type, text: block.text };
    else if (text) (seen.blocks[index] ??= { type: type.replace("-delta", ""), text: "" }).text += text;
  });
  try {
    for await (const chunk of stream) {
      note(chunk);
      yield chunk;
    }
  } finally {
    done(seen);
  }
}

function judgeName(ctx) {
  let name;
  try {
    const entries = [...ctx.get("loader").entries()].filter((entry) => !entry.disabled);
    name = entries.map((entry) => entry.options.name).find((each) => /auto-review/.test(each));
    return `${name} ${createRequire(ctx.get("profileContext").installAnchor)(`${name}/package.json`).version}`;
  } catch {
    return name;
  }
}

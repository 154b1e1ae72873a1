// The connection from a plugin inside an agent to the hub. Nothing here throws, and every wait is bounded.

import { spawn, spawnSync } from "node:child_process";
import { writeSync } from "node:fs";
import { createInterface } from "node:readline";

export const PATIENCE_MS = 5000;
const COMMAND_MS = 30000;
const PARTING_MS = 1000;
const MAX_RETRY_MS = 30000;
const MAX_UNSENT_BYTES = 32 << 20;

/** The promise's value, or undefined if it fails or takes longer than this. */
export function within(milliseconds, promise) {
  let timer;
  const limit = new Promise((resolve) => (timer = setTimeout(resolve, milliseconds)));
  return Promise.race([promise.catch(() => {}), limit]).finally(() => clearTimeout(timer));
}

/** A listener whose faults stay out of the agent, where a throw would fail the person's tool call. */
export function quietly(listener) {
  return async (...given) => {
    try {
      return await listener(...given);
    } catch {
      return undefined;
    }
  };
}

/** Run `handoff`, which speaks JSON lines. The child never keeps the agent from exiting. */
export function startHandoff(launcher, words, receive, env = {}) {
  const options = {
    cwd: "/",
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
  };
  const child = spawn(launcher, words, options);
  const gone = new Promise((resolve) => child.on("error", resolve).on("close", resolve));
  child.stdin.on("error", () => {});
  createInterface({ input: child.stdout }).on(
    "line",
    quietly((line) => receive(JSON.parse(line))),
  );
  for (const handle of [child, child.stdin, child.stdout]) handle.unref?.();
  return { gone, input: child.stdin };
}

export const asLine = (message) => `${JSON.stringify(message)}\n`;

export class Link {
  #settings;
  #child;
  #retry;
  #failures = 0;
  #heard = false;
  #closed = false;
  #overdue = false;
  #lastId = 0;
  #waiting = new Map();
  #unsent = [];
  #unsentBytes = 0;

  /** `announce` runs on each connection, to name the open sessions. `requests` answer the hub. */
  constructor({ launcher, agent, env, announce = () => {}, requests = {} }) {
    this.#settings = {
      launcher,
      agent,
      env,
      announce,
      requests: { ping: () => ({ done: true }), ...requests },
    };
  }

  open() {
    if (process.env.HANDOFF_PROBE) this.#probe();
    this.#connect();
  }

  /** Returns at once. While the hub is away, the event is kept for it. */
  tell(event) {
    this.#write({ event, at: Date.now() / 1000 });
  }

  /** The hub's answer, or undefined. A hub that has missed one is not waited for until it speaks again. */
  async ask(event, patience = PATIENCE_MS) {
    if (!this.#child && this.#failures === 0) this.#connect();
    const waits = this.#child && !this.#overdue;
    const at = Date.now() / 1000;
    const id = ++this.#lastId;
    this.#write({ id, event, at, until: waits ? at + patience / 1000 : at });
    if (!waits) return undefined;
    const answer = await within(patience, new Promise((resolve) => this.#waiting.set(id, resolve)));
    if (this.#waiting.delete(id)) this.#overdue = true;
    return answer ?? undefined;
  }

  /** What to show for `/handoff-review WORDS`. */
  async command(about, words) {
    this.#overdue = false;
    this.#failures = 0;
    const answer = await this.ask({ ...about, kind: "command", words }, COMMAND_MS);
    return answer?.output ?? "NO_HUB: Handoff Review doesn't answer. Run `handoff doctor`.";
  }

  /** Gives the hub a moment to take in the last events. */
  async close() {
    this.#closed = true;
    clearTimeout(this.#retry);
    await this.ask({ kind: "ping" }, PARTING_MS);
    this.#child?.input.end();
  }

  /** For `handoff doctor`. It blocks, because the agent that doctor starts has nothing else to stay for. */
  #probe() {
    const { launcher, agent } = this.#settings;
    const { stdout } = spawnSync(launcher, ["hook", agent], {
      input: '{"kind": "ping"}',
      timeout: COMMAND_MS,
    });
    writeSync(2, `\nhandoff-review: ${stdout?.length ? "connected" : "no hub"}\n`);
  }

  #connect() {
    const { launcher, agent, env, announce } = this.#settings;
    if (this.#child || this.#closed) return;
    clearTimeout(this.#retry);
    try {
      this.#child = startHandoff(
        launcher,
        ["hook", agent, "--stream"],
        (message) => this.#receive(message),
        env,
      );
    } catch {
      this.#lost();
      return;
    }
    this.#child.gone.then(() => this.#lost());
    for (const line of this.#unsent.splice(0)) this.#child.input.write(line);
    this.#unsentBytes = 0;
    quietly(announce)();
    this.ask({ kind: "ping" }); // tells a hub that is there from one that exits at once, or hangs
  }

  #lost() {
    this.#child = undefined;
    this.#overdue = false;
    for (const resolve of this.#waiting.values()) resolve();
    this.#waiting.clear();
    this.#retry = setTimeout(() => this.#connect(), Math.min(100 * 2 ** this.#failures, MAX_RETRY_MS));
    this.#retry.unref();
    this.#failures += this.#heard ? 0 : 1;
    this.#heard = false;
  }

  #write(message) {
    const line = asLine(message);
    if ((this.#child?.input.writableLength ?? this.#unsentBytes) > MAX_UNSENT_BYTES) return;
    if (this.#child) {
      this.#child.input.write(line);
    } else {
      this.#unsent.push(line);
      this.#unsentBytes += line.length;
    }
  }

  async #receive({ id, answer, request, message }) {
    this.#heard = true;
    this.#failures = 0;
    if (request === undefined) {
      this.#overdue = false;
      this.#waiting.get(id)?.(answer);
      this.#waiting.delete(id);
    } else {
      const reply = await quietly(() => this.#settings.requests[message.kind](message))();
      this.#child?.input.write(asLine({ request, reply: reply ?? {} }));
    }
  }
}

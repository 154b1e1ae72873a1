// The connection from a plugin inside an agent to the hub. Nothing here throws, and every wait is bounded.

import { spawn, spawnSync } from "node:child_process";
import { statSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";

export const PATIENCE_MS = 5000;
const COMMAND_MS = 30000;
const PARTING_MS = 1000;
const LOOK_MS = 100;
const MAX_RETRY_SECONDS = 30;
const MAX_UNSENT_BYTES = 32 << 20;
const PING = { kind: "ping" };

const now = () => Date.now() / 1000;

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

/** Each hub binds the socket anew, so this tells one hub from the next. */
function hubAt(socket) {
  try {
    return statSync(socket).ctimeMs;
  } catch {
    return undefined;
  }
}

/** Only an event starts a hub, so one that was stopped stays so. A hub that another starts is joined. */
export class Link {
  #settings;
  #child;
  #hub; // the last one that spoke
  #heard = false; // on this connection
  #overdue = false;
  #closed = false;
  #lookout;
  #failures = 0;
  #retryAt = 0;
  #lastId = 0;
  #waiting = new Map();
  #backlog = ""; // events that no hub is known to have had

  /** `sessions` describes the open ones, for each hub that we meet. `requests` answer the hub. */
  constructor({ sessions = () => [], requests, ...settings }) {
    this.#settings = { ...settings, sessions, requests: { ping: () => ({ done: true }), ...requests } };
  }

  open() {
    if (process.env.HANDOFF_PROBE) this.#probe();
    this.#connect();
  }

  /** Returns at once. */
  tell(event) {
    if (event.kind !== "end") this.#connect(event);
    const message = { event, at: now() };
    this.#write(message);
    this.#keep(message);
  }

  /** The hub's answer, or undefined. A hub that has missed one is not waited for until it speaks again. */
  async ask(event, patience = PATIENCE_MS) {
    this.#connect(event);
    const waits = this.#child && !this.#overdue;
    const at = now();
    const id = ++this.#lastId;
    this.#write({ id, event, at, until: waits ? at + patience / 1000 : at });
    this.#keep({ event, at, until: at });
    if (!waits) return undefined;
    const answer = await within(patience, new Promise((resolve) => this.#waiting.set(id, resolve)));
    if (this.#waiting.delete(id)) this.#overdue = true;
    return answer ?? undefined;
  }

  /** What to show for `/handoff-review WORDS`. */
  async command(about, words) {
    this.#overdue = false;
    this.#retryAt = 0;
    const answer = await this.ask({ ...about, kind: "command", words }, COMMAND_MS);
    return answer?.output ?? "NO_HUB: Handoff Review doesn't answer. Run `handoff doctor`.";
  }

  /** Gives the hub a moment to take in the last events. */
  async close() {
    this.#closed = true;
    clearInterval(this.#lookout);
    await this.ask(PING, PARTING_MS);
    this.#child?.input.end();
  }

  /** For `handoff doctor`. It blocks, because the agent that doctor starts has nothing else to stay for. */
  #probe() {
    const { launcher, agent } = this.#settings;
    const { stdout } = spawnSync(launcher, ["hook", agent], { input: asLine(PING), timeout: COMMAND_MS });
    writeSync(2, `\nhandoff-review: ${stdout?.length ? "connected" : "no hub"}\n`);
  }

  #connect(cause) {
    const { launcher, agent, env, sessions } = this.#settings;
    if (this.#child || this.#closed || now() < this.#retryAt) return;
    clearInterval(this.#lookout);
    try {
      this.#child = startHandoff(launcher, ["hook", agent, "--stream"], (line) => this.#receive(line), env);
    } catch {
      this.#lost();
      return;
    }
    this.#child.gone.then((status) => this.#lost(status));
    this.#child.input.write(asLine({ id: 0, event: PING }) + this.#backlog);
    quietly(() => {
      const starting = cause?.kind === "start" && cause.session;
      for (const about of sessions().filter(({ session }) => session !== starting))
        this.#write({ event: { ...about, kind: "start", resumed: true }, at: now() });
    })();
  }

  #lost(status) {
    for (const resolve of this.#waiting.values()) resolve();
    this.#waiting.clear();
    if (status === null) this.#hub = undefined; // only the relay was killed
    if (this.#heard) {
      this.#overdue = false;
      this.#failures = 0;
    } else {
      this.#retryAt = now() + Math.min(0.1 * 2 ** this.#failures++, MAX_RETRY_SECONDS);
    }
    this.#child = undefined;
    this.#heard = false;
    if (this.#closed) return;
    this.#lookout = setInterval(() => {
      if ((hubAt(this.#settings.socket) ?? this.#hub) !== this.#hub) this.#connect();
    }, LOOK_MS);
    this.#lookout.unref();
  }

  #write(message) {
    if (this.#child?.input.writableLength < MAX_UNSENT_BYTES) this.#child.input.write(asLine(message));
  }

  #keep(message) {
    if (!this.#heard && this.#backlog.length < MAX_UNSENT_BYTES) this.#backlog += asLine(message);
  }

  async #receive({ id, answer, request, message }) {
    if (!this.#heard) this.#hub = hubAt(this.#settings.socket);
    this.#heard = true;
    this.#backlog = "";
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

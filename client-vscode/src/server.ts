/** The life of `handoff lsp`, and the one way to talk to it. */

import { homedir } from "node:os";
import { commands, EventEmitter, type LogOutputChannel, workspace } from "vscode";
import {
  CloseAction,
  ErrorAction,
  ExecuteCommandRequest,
  LanguageClient,
  type Middleware,
  type RequestType,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { findExecutable } from "./executable";
import * as protocol from "./protocol";
import { fromServer, toServer } from "./uris";

/** Also the context key `handoff.state`, which picks the text of an empty view. */
export type State = "starting" | "running" | "untrusted" | "missing" | "failed";

const MOST_EXITS_A_MINUTE = 5;

/** We report failures ourselves, once and with a way out. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Server {
  state: State = "starting";
  /** Features add theirs before the first start. */
  readonly middleware: Middleware = {};

  private readonly stateChanged = new EventEmitter<State>();
  private readonly viewsChanged = new EventEmitter<readonly string[]>();
  private readonly clientMade = new EventEmitter<LanguageClient>();
  private client?: LanguageClient;
  private turn = Promise.resolve();
  private exits: number[] = [];

  readonly onState = this.stateChanged.event;
  /** Each start makes a client, which needs its handlers. */
  readonly onClient = this.clientMade.event;

  constructor(readonly log: LogOutputChannel) {}

  /** Calls back whenever what was drawn of this view may be out of date. */
  watch(view: string, listener: () => void): void {
    this.onState(listener);
    this.viewsChanged.event((views) => {
      if (views.includes(view)) listener();
    });
  }

  /** Undefined when there is no server to answer. */
  async request<P, R>(type: RequestType<P, R, void>, params: P): Promise<R | undefined> {
    const client = this.running();
    try {
      return await client?.sendRequest<R>(type.method, params);
    } catch (error) {
      if (client?.isRunning()) throw error;
      return undefined;
    }
  }

  async execute(name: string, given: protocol.Arguments): Promise<unknown> {
    const params = { command: protocol.PREFIX + name, arguments: [given] };
    return this.running()?.sendRequest(ExecuteCommandRequest.type, params);
  }

  running(): LanguageClient | undefined {
    return this.client?.isRunning() ? this.client : undefined;
  }

  restart(): Promise<void> {
    this.turn = this.turn.then(async () => {
      await this.stop();
      this.enter("starting");
      this.enter(await this.start());
    });
    return this.turn;
  }

  async stop(): Promise<void> {
    const client = this.running();
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => {
      this.log.warn("The server didn't stop in time.", error);
    });
  }

  private async start(): Promise<State> {
    // The server runs git, which obeys the repository's own configuration.
    if (!workspace.isTrusted) return "untrusted";
    const executable = findExecutable();
    if (!executable) return "missing";
    this.log.info(`Starting ${executable} lsp`);
    const client = this.makeClient(executable);
    this.client = client;
    this.clientMade.fire(client);
    try {
      await client.start();
      return "running";
    } catch (error) {
      this.log.error("The server didn't start.", error);
      return "failed";
    }
  }

  private makeClient(command: string): LanguageClient {
    const cwd = workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
    const client = new QuietClient(
      "handoff",
      "Handoff Review",
      { command, args: ["lsp"], options: { cwd } },
      {
        documentSelector: [{ scheme: "file" }, { scheme: protocol.SCHEME }],
        initializationOptions: { plugin: true, threads: true, pages: true, currentFinding: true },
        initializationFailedHandler: () => false,
        uriConverters: { code2Protocol: toServer, protocol2Code: fromServer },
        middleware: this.middleware,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => {
            if (client === this.client && this.state === "running") setTimeout(() => void this.recover());
            return { action: CloseAction.DoNotRestart, handled: true };
          },
        },
      },
    );
    client.onNotification(protocol.didChange, ({ views }) => {
      this.viewsChanged.fire(views);
    });
    return client;
  }

  /** The server exits with the hub, as after an upgrade. That is routine unless it keeps happening. */
  private async recover(): Promise<void> {
    const now = Date.now();
    this.exits = [...this.exits.filter((time) => now - time < 60_000), now];
    if (this.exits.length > MOST_EXITS_A_MINUTE) this.enter("failed");
    else await this.restart();
  }

  private enter(state: State): void {
    this.state = state;
    void commands.executeCommand("setContext", "handoff.state", state);
    this.stateChanged.fire(state);
  }
}

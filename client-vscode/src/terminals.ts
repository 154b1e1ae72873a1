/** Resuming an author's or a reviewer's session in a terminal. */

import { ThemeIcon, window } from "vscode";
import * as protocol from "./protocol";
import type { Server } from "./server";

export function openTerminals(server: Server): void {
  server.onClient((client) =>
    client.onRequest(protocol.runInTerminal, ({ title, command: [shellPath, ...shellArgs], cwd }) => {
      const iconPath = new ThemeIcon("comment-discussion");
      // Transient: reloading the window must not resume the session a second time.
      window.createTerminal({ name: title, shellPath, shellArgs, cwd, iconPath, isTransient: true }).show();
      return null;
    }),
  );
}

import type { LogOutputChannel } from "vscode";

/** Runs `work` one call at a time. Calls that come meanwhile collapse into one more run. */
export function serially(log: LogOutputChannel, work: () => Promise<void>): () => void {
  let last = Promise.resolve();
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    last = last
      .then(() => {
        waiting = false;
        return work();
      })
      .catch((error: unknown) => {
        log.error(String(error));
      });
  };
}

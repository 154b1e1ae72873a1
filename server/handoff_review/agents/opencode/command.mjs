// `/handoff-review`, for the person's own OpenCode and for a chat with a reviewer.

const NAME = "handoff-review";

export async function toast(client, message) {
  const body = { title: "Handoff Review", message, variant: "info", duration: 10000 + 30 * message.length };
  return !(await client.tui.showToast({ body })).error;
}

export function commandHooks(client, link, about) {
  return {
    async config(config) {
      const description = "Have another agent review this session's changes";
      config.command = { ...config.command, [NAME]: { description, template: "" } };
    },

    async "command.execute.before"({ command, sessionID, arguments: words }) {
      if (command !== NAME) return;
      const output = await link.command(await about(sessionID), words.trim());
      await toast(client, output);
      // Nothing but a throw keeps OpenCode from starting a model turn.
      throw new Error(output);
    },
  };
}

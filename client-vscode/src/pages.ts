/** Reports, briefs, records and journals, rendered. The Markdown preview can't name its tab or go to a line. */

import { commands, type Disposable, env, l10n, type TextDocument, Uri, type WebviewPanel, window, workspace } from "vscode";
import * as protocol from "./protocol";
import { serially } from "./serially";
import type { Server } from "./server";

const EDITOR = "handoff.page";

export function showPages(server: Server, extension: Uri): Disposable {
  const media = Uri.joinPath(extension, "media");
  // By URI: the line to go to, until its page has, and how to redraw each open page.
  const lines = new Map<string, number>();
  const redraws = new Map<string, () => void>();

  function resolveCustomTextEditor(document: TextDocument, panel: WebviewPanel): void {
    const [uri, { webview }] = [document.uri.toString(), panel];
    const draw = serially(server.log, async () => {
      const html = await commands.executeCommand<string>("markdown.api.render", document.getText());
      const sections = await server.request(protocol.sections, { textDocument: { uri } });
      const folded = sections?.filter(({ kind }) => kind === "region").map(({ startLine }) => startLine) ?? [];
      await webview.postMessage({ html, folded, line: lines.get(uri), copy: l10n.t("Copy"), copied: l10n.t("Copied") });
    });
    const focus = () => panel.active && server.running()?.sendNotification(protocol.focus, { uri });
    const listeners = [
      workspace.onDidChangeTextDocument((change) => {
        if (change.document === document) draw();
      }),
      panel.onDidChangeViewState(focus),
      webview.onDidReceiveMessage(({ ready, title, arrived, copy }: Record<string, string | undefined>) => {
        if (ready) draw();
        if (title) panel.title = title;
        if (arrived) lines.delete(uri);
        if (copy) void env.clipboard.writeText(copy);
      }),
    ];
    redraws.set(uri, draw);
    panel.onDidDispose(() => {
      if (redraws.get(uri) === draw) redraws.delete(uri);
      for (const each of listeners) each.dispose();
    });
    void focus();

    const [own, link] = [webview.cspSource, (name: string) => String(webview.asWebviewUri(Uri.joinPath(media, name)))];
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [media] };
    webview.html = `<!DOCTYPE html><html lang="${env.language}">
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${own}; script-src ${own}">
      <link rel="stylesheet" href="${link("page.css")}"><main></main><script src="${link("page.js")}"></script>`;
  }

  server.onClient((client) => {
    client.onNotification(protocol.showPage, async (page) => {
      const uri = Uri.parse(page.uri);
      if (page.line != null) lines.set(uri.toString(), page.line);
      redraws.get(uri.toString())?.();
      await commands.executeCommand("vscode.openWith", uri, EDITOR, { preview: true });
    });
    client.onRequest(protocol.copy, async ({ text }) => {
      await env.clipboard.writeText(text);
      return true;
    });
  });
  const options = { webviewOptions: { enableFindWidget: true } };
  return window.registerCustomEditorProvider(EDITOR, { resolveCustomTextEditor }, options);
}

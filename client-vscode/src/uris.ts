/**
 * VS Code calls a file renamed when the two sides of its diff have different paths. So a side is shown under
 * the file's own path, and carries the server's URI as its query. Every URI to or from the server passes here.
 */

import { Uri } from "vscode";
import { SCHEME } from "./protocol";

const sides = new Map<string, Uri>();

export function sideOf(file: Uri, served: string): Uri {
  return file.with({ scheme: SCHEME, query: served });
}

export function toServer(uri: Uri): string {
  if (uri.scheme !== SCHEME || !uri.query) return uri.toString();
  sides.set(uri.query, uri);
  return uri.query;
}

export function fromServer(uri: string): Uri {
  return sides.get(uri) ?? Uri.parse(uri);
}

/** The file on disk that a document shows, now or after a round's changes. */
export function fileShownIn(uri: Uri): Uri | undefined {
  if (uri.scheme === "file") return uri;
  return uri.scheme === SCHEME && /^handoff:(\/[^/]+){3}\/after\//.test(uri.query) ? Uri.file(uri.path) : undefined;
}

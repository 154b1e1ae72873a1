/** Draws any of the server's trees. */

import {
  type Disposable,
  EventEmitter,
  l10n,
  ThemeColor,
  ThemeIcon,
  type TreeDataProvider,
  TreeItem,
  TreeItemCollapsibleState,
  type TreeView,
  Uri,
  window,
} from "vscode";
import { contextValue, entryOf } from "./entries";
import * as protocol from "./protocol";
import type { Server } from "./server";
import type { StatusBar } from "./status";

const COLORS: Record<protocol.Tone, ThemeColor | undefined> = {
  "": undefined,
  good: new ThemeColor("testing.iconPassed"),
  warning: new ThemeColor("problemsWarningIcon.foreground"),
  bad: new ThemeColor("problemsErrorIcon.foreground"),
  muted: new ThemeColor("disabledForeground"),
};

export class Tree implements TreeDataProvider<protocol.Node>, Disposable {
  private readonly changed = new EventEmitter<void>();
  private readonly pane: TreeView<protocol.Node>;

  readonly onDidChangeTreeData = this.changed.event;

  constructor(
    private readonly view: protocol.View,
    private readonly server: Server,
    status: StatusBar,
  ) {
    this.pane = window.createTreeView(`handoff.${view}`, { treeDataProvider: this });
    server.watch(view, () => {
      this.changed.fire();
    });
    status.onChange(({ badges, captions }) => {
      const value = badges[view];
      this.pane.badge = value ? { value, tooltip: l10n.t("{0} waiting for you", value) } : undefined;
      this.pane.description = captions[view];
    });
  }

  dispose(): void {
    this.pane.dispose();
  }

  async getChildren(parent?: protocol.Node): Promise<protocol.Node[]> {
    const nodes = (await this.server.request(protocol.tree, { view: this.view, parent: parent?.id })) ?? [];
    if (parent) return nodes;
    // A row would cut the advice short; the view's message wraps.
    const advice = nodes.filter(({ kind }) => kind === "empty");
    this.pane.message = advice.map(({ label, description }) => `${label} ${description}`).join(" ") || undefined;
    return nodes.flatMap((node) => (advice.includes(node) ? node.actions.map((each) => asRow(node, each)) : node));
  }

  getTreeItem(node: protocol.Node): TreeItem {
    const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
    const item = new TreeItem(node.label, node.hasChildren ? (node.expanded ? Expanded : Collapsed) : None);
    item.id = node.id;
    item.description = node.description;
    item.tooltip = node.tooltip || [node.label, node.description].join("\n").trim();
    item.command = node.command ?? undefined;
    const entries = node.actions.map(entryOf);
    item.contextValue = contextValue([...entries, ...entries.slice(0, 1).map((entry) => `first:${entry}`)]);
    if (node.icon) item.iconPath = new ThemeIcon(node.icon, COLORS[node.tone]);
    else if (node.uri) item.resourceUri = Uri.parse(node.uri);
    return item;
  }
}

function asRow(advice: protocol.Node, action: protocol.Action): protocol.Node {
  const id = `${advice.id}/${action.title}`;
  return { ...advice, id, label: action.title, description: "", icon: "arrow-right", command: action, actions: [] };
}

/** Draws any of the server's trees. */

import { isDeepStrictEqual } from "node:util";
import {
  type Disposable,
  EventEmitter,
  l10n,
  ThemeColor,
  ThemeIcon,
  type TreeDataProvider,
  TreeItem,
  TreeItemCheckboxState,
  TreeItemCollapsibleState,
  type TreeView,
  Uri,
  window,
} from "vscode";
import { contextValue, entryOf } from "./entries";
import * as protocol from "./protocol";
import { serially } from "./serially";
import type { Server } from "./server";
import type { StatusBar } from "./status";

type Parent = protocol.Node | undefined;

const COLORS: Record<protocol.Tone, ThemeColor | undefined> = {
  "": undefined,
  good: new ThemeColor("testing.iconPassed"),
  warning: new ThemeColor("problemsWarningIcon.foreground"),
  bad: new ThemeColor("problemsErrorIcon.foreground"),
  muted: new ThemeColor("disabledForeground"),
};

export class Tree implements TreeDataProvider<protocol.Node>, Disposable {
  private readonly changed = new EventEmitter<Parent>();
  /** Each row's children. The top rows are under the tree itself. */
  private readonly drawn = new WeakMap<object, Promise<protocol.Node[]>>();
  private readonly parents = new WeakMap<protocol.Node, Parent>();
  /** The newest row to be marked as the current finding's. VS Code also asks about rows that are outdated. */
  private current?: protocol.Node;
  private selected?: string;
  private readonly selectCurrent: () => void;
  private readonly pane: TreeView<protocol.Node>;

  readonly onDidChangeTreeData = this.changed.event;

  constructor(
    private readonly view: protocol.View,
    private readonly server: Server,
    status: StatusBar,
  ) {
    this.pane = window.createTreeView(`handoff.${view}`, { treeDataProvider: this, manageCheckboxStateManually: true });
    this.pane.onDidChangeCheckboxState(({ items }) => Promise.all(items.map((item) => this.tick(...item))));
    this.selectCurrent = serially(server.log, () => this.select());
    const refresh = serially(server.log, () => this.refresh());
    server.watch(view, refresh);
    status.onChange(({ badges, captions }) => {
      const value = badges[view];
      this.pane.badge = value ? { value, tooltip: l10n.t("{0} waiting for you", value) } : undefined;
      this.pane.description = captions[view];
    });
  }

  dispose(): void {
    this.pane.dispose();
  }

  getChildren(parent?: protocol.Node): Promise<protocol.Node[]> {
    const rows = this.drawn.get(parent ?? this) ?? this.fetch(parent);
    this.drawn.set(parent ?? this, rows);
    return rows;
  }

  getParent(node: protocol.Node): Parent {
    return this.parents.get(node);
  }

  /** The current finding's row is selected once, so that the person can still scroll away from it. */
  private async select(): Promise<void> {
    const finding = JSON.stringify(this.current?.command);
    if (!this.current || this.selected === finding || !this.pane.visible) return;
    this.selected = finding;
    await this.pane.reveal(this.current).then(undefined, () => undefined); // A redraw may have replaced the row.
  }

  getTreeItem(node: protocol.Node): TreeItem {
    const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
    // VS Code cuts a row's end off, so what must stay in sight goes first.
    const label = (node.current ? "▶ " : "") + (node.lead ? `${node.lead} · ${node.label}` : node.label);
    const item = new TreeItem(label, node.hasChildren ? (node.expanded ? Expanded : Collapsed) : None);
    // VS Code keeps a known row as it was, so one that should now open or close needs a new id.
    item.id = `${node.id} ${String(node.expanded)}`;
    item.description = node.description.slice(node.lead.length).replace(/^ · /, "");
    if (node.checked !== null) {
      const state = node.checked ? TreeItemCheckboxState.Checked : TreeItemCheckboxState.Unchecked;
      item.checkboxState = { state, tooltip: viewedAction(node)?.title };
    }
    item.tooltip = node.tooltip || [node.label, node.description].join("\n").trim();
    item.command = node.command ?? undefined;
    const entries = node.actions.map(entryOf);
    item.contextValue = contextValue([...entries, ...entries.slice(0, 1).map((entry) => `first:${entry}`)]);
    if (node.icon) item.iconPath = new ThemeIcon(node.icon, COLORS[node.tone]);
    else if (node.uri) item.resourceUri = Uri.parse(node.uri);
    if (node.current) this.selectCurrent();
    return item;
  }

  /** A quick second click comes before the row is redrawn, so the box's state decides and not the row's. */
  private async tick(node: protocol.Node, state: TreeItemCheckboxState): Promise<void> {
    const clear = state === TreeItemCheckboxState.Unchecked;
    await this.server.execute("viewed", { ...viewedAction(node)?.arguments[0], clear });
  }

  /** While VS Code redraws a row, its buttons don't work. So ask first, and redraw only what changed. */
  private async refresh(): Promise<void> {
    if (!this.pane.visible) this.drawn.delete(this);
    const changed = this.drawn.has(this) ? await this.reload(undefined, undefined) : [undefined];
    for (const parent of changed) this.changed.fire(parent);
  }

  /** Returns the topmost rows whose children changed. `old` is what `parent` was before. */
  private async reload(parent: Parent, old: Parent): Promise<Parent[]> {
    const before = await this.drawn.get(old ?? this);
    if (!before) return [];
    const fresh = await this.fetch(parent);
    const rows = isDeepStrictEqual(fresh, before) ? before : fresh;
    this.drawn.set(parent ?? this, Promise.resolve(rows));
    const earlier = new Map(before.map((row) => [row.id, row]));
    const below = await Promise.all(rows.map((row) => this.reload(row, earlier.get(row.id) ?? row)));
    return rows === before ? below.flat() : [parent];
  }

  private async fetch(parent: Parent): Promise<protocol.Node[]> {
    let nodes: protocol.Node[];
    try {
      nodes = (await this.server.request(protocol.tree, { view: this.view, parent: parent?.id })) ?? [];
    } catch (error) {
      this.pane.message = error instanceof Error ? error.message : String(error);
      return [];
    }
    for (const node of nodes) this.parents.set(node, parent);
    this.current = nodes.find(({ current }) => current) ?? this.current;
    if (parent) return nodes;
    // A row would cut the advice short; the view's message wraps.
    const advice = nodes.filter(({ kind }) => kind === "empty" || kind === "alert");
    this.pane.message = advice.map(({ label, description }) => `${label} ${description}`).join("\n") || undefined;
    return nodes.flatMap((node) => (advice.includes(node) ? node.actions.map((each) => asRow(node, each)) : node));
  }
}

function viewedAction(node: protocol.Node): protocol.Action | undefined {
  return node.actions.find(({ name }) => name === "viewed");
}

function asRow(advice: protocol.Node, action: protocol.Action): protocol.Node {
  const id = `${advice.id}/${action.title}`;
  return { ...advice, id, label: action.title, description: "", icon: "arrow-right", command: action, actions: [] };
}

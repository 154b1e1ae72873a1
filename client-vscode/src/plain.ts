/** Agents write much of what we show, and VS Code reads markup in places that look like plain text. */

const ZERO_WIDTH_SPACE = "\u200b";

/** Notifications, progress and prompts would turn `[text](command:…)` into a live link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", `]${ZERO_WIDTH_SPACE}(`);
}

/** Pickers and the status bar would turn a shell's `$(check)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", `$${ZERO_WIDTH_SPACE}(`);
}

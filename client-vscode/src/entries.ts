/**
 * Menus are fixed in the manifest, and their entries can't carry arguments. So an entry is either a server's
 * command or a variant: one with some arguments given, such as "feedback" with `withdraw`.
 */

import { isDeepStrictEqual } from "node:util";
import type { Action, Arguments } from "./protocol";
import table from "./variants.json";

export const VARIANTS: Record<string, { name: string } & Arguments> = table;

/** The entry that stands for one of a row's or a thread's actions. In a variant, `null` matches any value. */
export function entryOf({ name, arguments: [given] }: Action): string {
  const fits = ([key, value]: [string, unknown]) =>
    value === null ? key in given : isDeepStrictEqual(given[key], value);
  const variant = Object.entries(VARIANTS).find(
    ([, { name: base, ...fixed }]) => base === name && Object.entries(fixed).every(fits),
  );
  return variant?.[0] ?? name;
}

/** A menu's `when` clause looks for `,accept,` in this. */
export function contextValue(words: string[]): string {
  return `,${words.join(",")},`;
}

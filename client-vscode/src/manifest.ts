/** The parts of package.json that the code reads, so that they are written once. */

export interface Contributions {
  configuration: { properties: Record<string, unknown> }[];
  menus: { "view/title": { command: string }[] };
}

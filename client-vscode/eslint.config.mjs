// Run from the repository's root by scripts/lint-clients, so that it also reaches the agents' plugins.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.strictTypeChecked, typescript.configs.stylisticTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
);

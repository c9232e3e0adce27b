import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["target", "pkg/dist", "pkg/generated", "web/viewer/dist"] },
  { extends: [js.configs.recommended], languageOptions: { globals: globals.node } },
  {
    files: ["pkg/src/**/*.ts", "node/src/**/*.ts", "web/**/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  // These hand functions to a page.
  { files: ["tests/{browser,bench}/**/*.js"], languageOptions: { globals: globals.browser } },
  // The API has to load in a browser too.
  {
    files: ["pkg/src/**/*.ts", "web/src/**/*.ts"],
    rules: { "no-restricted-imports": ["error", { patterns: ["node:*"] }] },
  },
);

import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["target", "pkg/dist", "pkg/generated"] },
  { extends: [js.configs.recommended], languageOptions: { globals: globals.node } },
  {
    files: ["pkg/src/**/*.ts", "node/src/**/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  // The API has to load in a browser too.
  { files: ["pkg/src/**/*.ts"], rules: { "no-restricted-imports": ["error", { patterns: ["node:*"] }] } },
);

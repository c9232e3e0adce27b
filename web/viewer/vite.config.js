import { defineConfig } from "vite";

/** Data may come from anywhere, but code only from the site itself. The development server needs more. */
const POLICY = [
  "default-src 'self'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "connect-src * blob:",
  "object-src 'none'",
  "base-uri 'none'",
].join("; ");

const securityPolicy = {
  name: "security-policy",
  apply: "build",
  transformIndexHtml: () => [
    { tag: "meta", attrs: { "http-equiv": "Content-Security-Policy", content: POLICY } },
  ],
};

export default defineConfig({
  // Relative addresses let the site work from any folder of any host.
  base: "./",
  plugins: [securityPolicy],
  build: { target: "es2022", assetsInlineLimit: 0, chunkSizeWarningLimit: 800 },
});

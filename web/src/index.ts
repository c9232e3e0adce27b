export * from "../../pkg/src/index.js";

declare module "../../pkg/src/runtime.js" {
  interface Outputs {
    file: File;
  }
}

import { type Api, createApi } from "../../pkg/src/api.js";
import { nodeRuntime } from "./runtime.js";

export * from "../../pkg/src/index.js";

const api = createApi(nodeRuntime);

/**
 * Opens a stream of points from files, directories, globs or bytes.
 * @example await read("tile.laz").pipe("grid", { inc: 1, output: "dem.tif" }).run();
 */
export const read: Api["read"] = api.read;

/** Describes a source from its metadata, or with `scan` from every point. */
export const info: Api["info"] = api.info;

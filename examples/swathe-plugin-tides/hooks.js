import { stat } from "node:fs/promises";

const underwater = {
  name: "underwater",
  stage: "stream",
  description: "Keeps the points below a water level, and gives each its depth.",
  argNames: { level: "The height of the water. Default: 0." },
  columns: [],
  adds: { depth: "float32" },
  safe: true,
  run(chunk, { level = 0 }) {
    if (typeof level !== "number") throw new TypeError("`level` must be a number");
    chunk.depth = chunk.z.map((z) => level - z);
    chunk.keep = chunk.depth.map((depth) => depth > 0);
  },
};

const skipSmall = {
  name: "skip-small",
  stage: "file",
  description: "Drops the files that are too small to hold a survey, and notes the size of the others.",
  argNames: { bytes: "The least size. Default: 1." },
  safe: true,
  async run(entries, { bytes = 1 }) {
    for (const entry of entries) entry.bytes = (await stat(entry.dst_fn)).size;
    return entries.filter((entry) => entry.bytes >= bytes);
  },
};

export default [underwater, skipSmall];

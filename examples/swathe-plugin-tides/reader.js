// Reads `.snd` files: a JSON list of soundings, each with `east`, `north` and `depth`.
export default {
  name: "soundings",
  extensions: [".snd"],

  async *readChunks() {
    const rows = JSON.parse(new TextDecoder().decode(await this.file.read()));
    const column = (value) => Float64Array.from(rows, value);
    yield { x: column((row) => row.east), y: column((row) => row.north), z: column((row) => -row.depth) };
  },
};

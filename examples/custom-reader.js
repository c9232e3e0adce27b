// Reads `.xyzb` files: x, y and z as little-endian doubles, a point after a point.
import { BaseReader, registerReader } from "swathe";

const RECORD = 24;
const BLOCK = 50_000 * RECORD;

class XyzbReader extends BaseReader {
  name = "xyzb";
  extensions = [".xyzb"];

  async *readChunks() {
    if (this.file.size % RECORD !== 0) throw new Error("the last point is cut short");
    for (let start = 0; start < this.file.size; start += BLOCK) {
      const bytes = await this.file.read(start, start + BLOCK);
      const view = new DataView(bytes.buffer, bytes.byteOffset);
      const column = (at) =>
        Float64Array.from({ length: bytes.length / RECORD }, (_, row) =>
          view.getFloat64(row * RECORD + at, true),
        );
      yield { x: column(0), y: column(8), z: column(16) };
    }
  }
}

registerReader(XyzbReader);

export const NO_AREAS = new TextEncoder().encode("[]");

/** A copy of the areas, as `Features::from_packed` reads them. */
export function packAreas(aois: readonly unknown[], crs: unknown): File {
  let [numbers, length] = [new Float64Array(1 << 10), 0];
  const pack = (_: string, ring: unknown) => {
    if (!Array.isArray(ring) || ring.length === 0) return ring;
    const start = length;
    for (const position of ring as unknown[]) {
      if (!Array.isArray(position) || typeof position[0] !== "number" || typeof position[1] !== "number")
        return ring as unknown;
      if (length === numbers.length) {
        const full = numbers;
        (numbers = new Float64Array(2 * length)).set(full);
      }
      numbers[length++] = position[0];
      numbers[length++] = position[1];
    }
    return { vertices: [start / 2, length / 2] };
  };
  // An area that JSON cannot hold becomes an invalid one, so that only its own pairs fail.
  const toJson = (aoi: unknown) => {
    try {
      return JSON.stringify(aoi, pack) ?? "false";
    } catch {
      return "false";
    }
  };
  const text = `{"crs":${JSON.stringify(crs ?? null)},"features":[${aois.map(toJson).join()}]}\0`;
  return new File([text, numbers.subarray(0, length)], "areas.packed");
}

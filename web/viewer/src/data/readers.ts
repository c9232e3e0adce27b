// A reader's settings, a file's first lines, and the ways in which a file could be read.
import { type SwatheError, catalog } from "swathe";

import { type Args, type Field, fieldsOf } from "../schema.js";
import { type Member, isSource } from "./members.js";
import type { Input, Source } from "./source.js";

const HEAD_BYTES = 4096;
const HEAD_LINES = 8;

export interface ReaderForm {
  name: string;
  /** The reader's arguments. Those that every reader takes come first. */
  fields: Field[];
}

/** Finds the reader that took a file, or else the one that would by its name. */
export async function readerForms(): Promise<(member: Member) => ReaderForm> {
  const { items, shared_arguments: shared } = await catalog("readers");
  return (member) => {
    const named = (name: unknown) => items.find(({ names }) => names.includes(name as string));
    const ending = member.name.toLowerCase();
    const reader =
      named(isSource(member) ? member.info.reader : member.args.reader) ??
      items.find(({ extensions }) => extensions.some((extension) => ending.endsWith(extension))) ??
      named("text");
    const fields = [...fieldsOf(shared), ...fieldsOf(reader?.arguments)];
    const isFirst = ({ name }: Field, at: number) => fields.findIndex((other) => other.name === name) === at;
    return { name: reader?.names[0] ?? "", fields: fields.filter(isFirst) };
  };
}

/** The first lines of a text file, as they are written. */
export async function headOf({ name, path, files: [file] }: Input, signal: AbortSignal): Promise<string[]> {
  let stream = file?.stream();
  if (!stream) {
    const response = await fetch(path, { signal, headers: { range: `bytes=0-${HEAD_BYTES - 1}` } });
    if (!response.ok || !response.body) return [];
    stream = response.body;
  }
  if (/\.gz$/i.test(name)) stream = stream.pipeThrough(new DecompressionStream("gzip"));
  const reader = stream.getReader();
  const { value } = await reader.read();
  // The rest is not wanted, and a part of a gzip file ends in an error.
  reader.cancel().catch(() => {});
  const lines = new TextDecoder().decode(value?.subarray(0, HEAD_BYTES)).split(/\r\n?|\n/);
  return lines.slice(0, HEAD_LINES);
}

export interface Reading {
  label: string;
  args: Args;
}

/** The ways in which a file that tells no unit could be in degrees, if it would look wrong in any other. */
export function readingsInDegrees({ info, extent, args, columns }: Source): Reading[] {
  if (info.crs || info.xy_unit) return [];
  const [west, east, south, north] = extent;
  const [span, bounds] = [Math.max(east - west, north - south), info.kind === "points" && info.bounds];
  if (span > 5 && (!bounds || bounds[5] - bounds[4] < span)) return [];
  const fits = (longitudes: number[], latitudes: number[]) =>
    longitudes.every((each) => each >= -180 && each <= 360) &&
    latitudes.every((each) => Math.abs(each) <= 90);
  // x and y are surely the first two columns only if there are three, and the user has chosen none.
  const isChosen = ["x", "y", "xpos", "ypos", "usecols"].some((name) => name in args);
  const canSwap = info.reader === "text" && columns.length === 3 && !isChosen;
  const src_srs = "EPSG:4326";
  const readings: Reading[] = [];
  if (fits([west, east], [south, north])) readings.push({ label: "Longitude, latitude", args: { src_srs } });
  if (canSwap && fits([south, north], [west, east]))
    readings.push({ label: "Latitude, longitude", args: { src_srs, xpos: 1, ypos: 0 } });
  return readings;
}

/** The one among some files that an error, or one of its remedies, names. A URL is named without its query. */
export function namedBy<Own extends Input>(error: SwatheError, file: string | null, all: readonly Own[]) {
  const name = file ?? error.file ?? "";
  if (all.length === 1) return all[0];
  return all.find(({ path }) => [path, path.split("?")[0], `/${path}`].includes(name));
}

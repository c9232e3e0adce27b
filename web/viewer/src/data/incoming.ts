// Sorts the files that are dropped or picked into data and zones.
import { measureZones } from "../process/zones.js";
import { tell } from "../tasks.js";
import { open } from "./open.js";
import { type Input, fileInput } from "./source.js";

const ZONES = /\.(geojson|json|kml|shp)$/i;
const BESIDE_ZONES = /\.(dbf|prj|shx|cpg)$/i;
/** What a folder may hold that is worth opening. A file that is given by itself is always tried. */
const DATA = /\.(las|laz|csv|xyz|txt|h5|hdf5|bag|nc|tif|tiff)(\.gz)?$/i;

export async function takeFiles(files: File[], { add = false } = {}): Promise<void> {
  const trees = files
    .filter(({ name }) => name.endsWith("/ept.json"))
    .map(({ name }) => name.slice(0, -"ept.json".length));
  const loose = files.filter(({ name }) => !trees.some((tree) => name.startsWith(tree)));
  if (loose.some(({ name }) => name === "ept.json")) {
    return tell(
      "error",
      "An EPT is a whole folder. Drop the folder that holds ept.json, or open it by its URL.",
    );
  }
  const inputs: Input[] = trees.map((tree) => ({
    name: `${tree}ept.json`,
    path: `${tree}ept.json`,
    files: files.filter(({ name }) => name.startsWith(tree)),
  }));
  const alone = loose.filter(({ name }) => !name.includes("/"));
  const zones = alone.find(({ name }) => ZONES.test(name));
  const isData = ({ name }: File) =>
    name.includes("/") ? DATA.test(name) : !ZONES.test(name) && !BESIDE_ZONES.test(name);
  inputs.push(...loose.filter(isData).map(fileInput));
  if (inputs.length > 0) await open(inputs, { add });
  if (zones)
    await measureZones(
      zones,
      alone.filter(({ name }) => BESIDE_ZONES.test(name)),
    );
  else if (inputs.length === 0) tell("error", "There are no points, rasters or zones among those files.");
}

/** The files of a drop. Those in folders are named by their paths. */
export async function droppedFiles(transfer: DataTransfer): Promise<File[]> {
  // The items are gone once the event is over, so they are all taken first.
  const items = [...transfer.items].map((item) => ({
    entry: item.webkitGetAsEntry(),
    file: item.getAsFile(),
  }));
  const found = items.map(async ({ entry, file }) =>
    entry?.isDirectory ? filesIn(entry) : file ? [file] : [],
  );
  return (await Promise.all(found)).flat();
}

async function filesIn(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [new File([file], entry.fullPath.slice(1), { lastModified: file.lastModified })];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: File[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return files.sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const inner of await Promise.all(batch.map(filesIn))) inner.forEach((file) => files.push(file));
  }
}

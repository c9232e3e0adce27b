// Sorts the files that are dropped or picked into data and zones.
import { measureZones } from "../process/zones.js";
import { forget, tell } from "../tasks.js";
import { type Member, members, refused } from "./members.js";
import { OPENING, open, reopenWith } from "./open.js";
import type { Input } from "./source.js";

const ZONES = /\.(geojson|json|kml|kmz|shp|gpkg|fgb)$/i;
/** The endings of companion files, which describe the data file that has the same stem. */
const BESIDE = /\.(dbf|prj|shx|cpg|tfw|tifw|wld|aux\.xml|msk|ovr)$/i;
/** What a folder may hold that is worth opening. A file that is given by itself is always tried. */
const DATA = /\.(las|laz|csv|xyz|txt|h5|hdf5|bag|nc|tif|tiff|e57|ply|img|hgt|fbt)(\.gz)?$/i;

/** A file, and those among `all` that belong beside it. */
function withCompanions(file: File, all: readonly File[]): [File, ...File[]] {
  const stems = [file.name, file.name.replace(/\.\w+(\.gz)?$/i, "")];
  return [file, ...all.filter(({ name }) => BESIDE.test(name) && stems.includes(name.replace(BESIDE, "")))];
}

/** Orders files that were picked together, such as a shapefile's parts: the main file, then its companions. */
export function asOne(files: readonly File[]): [File, ...File[]] {
  return withCompanions(files.find(({ name }) => !BESIDE.test(name)) ?? files[0]!, files);
}

/** Gives files such as a `.prj` to the local files that they belong beside. Tells whether there were any. */
async function takeCompanions(given: readonly File[]): Promise<boolean> {
  const isOwner = ({ files: [file] }: Member) => file !== undefined && withCompanions(file, given).length > 1;
  const owners = [refused, members].map((all) => all.value.filter(isOwner)).find((some) => some.length > 0);
  if (!owners) return false;
  forget(OPENING);
  const isKept = (file: File) => given.every(({ name }) => name !== file.name);
  await reopenWith(owners, ({ files }) => withCompanions(files[0]!, [...files.filter(isKept), ...given]));
  return true;
}

export async function takeFiles(files: File[], { add = false } = {}): Promise<void> {
  const refuse = (text: string) => tell("error", text, { topic: OPENING });
  const trees = files
    .filter(({ name }) => name.endsWith("/ept.json"))
    .map(({ name }) => name.slice(0, -"ept.json".length));
  const loose = files.filter(({ name }) => !trees.some((tree) => name.startsWith(tree)));
  if (loose.some(({ name }) => name === "ept.json"))
    return refuse("An EPT is a whole folder. Drop the folder that holds ept.json, or open it by its URL.");
  const input = (name: string, own: File[]): Input => ({ name, path: name, files: own, args: {} });
  const isData = ({ name }: File) =>
    name.includes("/") ? DATA.test(name) : !ZONES.test(name) && !BESIDE.test(name);
  const beside = loose.filter(({ name }) => BESIDE.test(name));
  const inputs = [
    ...trees.map((tree) =>
      input(
        `${tree}ept.json`,
        files.filter(({ name }) => name.startsWith(tree)),
      ),
    ),
    ...loose.filter(isData).map((file) => input(file.name, withCompanions(file, beside))),
  ];
  const zones = loose.find(({ name }) => !name.includes("/") && ZONES.test(name));
  await open(inputs, { add });
  if (zones) await measureZones(withCompanions(zones, beside));
  else if (inputs.length === 0 && !(await takeCompanions(beside)))
    refuse("There are no points, rasters or zones among those files.");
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

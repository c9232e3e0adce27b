// Makes this process see a folder as Windows sees its disks: with drives and shares, two separators and no letter case.
import fs from "node:fs";
import promises from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";

const WORKING = "C:\\work";

/** Gives the package, loaded as on Windows. `C:\a` is then `disks/c/a`, and `\\nas\b` is `disks/nas/b`. */
export async function loadOnWindows(disks) {
  const { platform } = process;
  Object.defineProperty(process, "platform", { value: "win32" });
  const swathe = await import("swathe");
  Object.defineProperty(process, "platform", { value: platform });

  const full = (name) => path.win32.resolve(WORKING, name.replace("\\\\?\\UNC", "\\").replace("\\\\?\\", ""));
  const real = (name) =>
    typeof name !== "string" || name.startsWith(disks)
      ? name
      : `${disks}/${full(name).toLowerCase().replace(":", "").replaceAll("\\", "/")}`;
  const translate = (module, names, count) => {
    for (const name of names.split(" ")) {
      const own = module[name];
      module[name] = (...words) => own(...words.map((word, at) => (at < count ? real(word) : word)));
    }
  };
  translate(fs, "statSync existsSync openSync mkdirSync readdirSync unlinkSync rmSync writeFileSync", 1);
  translate(fs, "renameSync linkSync", 2);
  translate(promises, "readdir mkdir rm", 1);
  fs.realpathSync.native = (name, encoding) => (encoding ? Buffer.from(full(name)) : full(name));
  Object.assign(path, { resolve: full, join: path.win32.join, dirname: path.win32.dirname });
  syncBuiltinESMExports();
  return swathe;
}

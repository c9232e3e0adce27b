// Names for unfinished files, and removing those that killed runs left. The native crate's `leftovers.rs` agrees.
import {
  existsSync,
  lstatSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  statSync,
  unlinkSync,
} from "node:fs";
import { join, resolve } from "node:path";

/** For a file whose writer cannot be looked up, because it may be on another machine. */
const ABANDONED_AFTER_MILLISECONDS = 7 * 24 * 60 * 60 * 1000;

/** Processes that share a `circle` can see each other in `/proc`: it stands for a boot, a container and a user. */
const self = orNothing(() => {
  const [boot, { dev, uid }] = [
    readFileSync("/proc/sys/kernel/random/boot_id", "utf8"),
    statSync("/proc/self"),
  ];
  return { circle: `${boot.slice(0, 8)}.${dev}.${uid}`, id: readlinkSync("/proc/self") };
});
const swept = new Set<string>();

/** A new name in `folder`. The first time, it sweeps the folder. */
export function unfinishedIn(folder: string): string {
  sweep(resolve(folder));
  const owner = self ? `${self.circle}-${self.id}-` : "";
  return join(folder, `.swathe-${owner}${Math.random().toString(36).slice(2)}.part`);
}

/** Failing to tidy up is no reason to fail a run. */
function sweep(folder: string): void {
  if (swept.has(folder)) return;
  swept.add(folder);
  for (const name of orNothing(() => readdirSync(folder)) ?? []) {
    orNothing(() => isAbandoned(folder, name) && unlinkSync(join(folder, name)));
  }
}

function isAbandoned(folder: string, name: string): boolean {
  const middle = /^\.swathe-(.*?)\.part/.exec(name)?.[1];
  if (middle === undefined) return false;
  const [circle, id] = middle.split("-");
  if (circle === self?.circle) return !existsSync(`/proc/${id}`);
  return Date.now() - lstatSync(join(folder, name)).mtimeMs > ABANDONED_AFTER_MILLISECONDS;
}

function orNothing<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

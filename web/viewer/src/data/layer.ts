import { centreOf, polygonText, sizeOf, spanOf, unionOf } from "../geometry.js";
import type { Step } from "../process/recipe.js";
import type { Extent, Position } from "../state.js";
import type { Watching } from "../tasks.js";
import { Block, type Extra } from "./block.js";
import { type Bulk, bulkOf } from "./bulk.js";
import type { Frame } from "./frame.js";
import { HEIGHT_ABOVE_GROUND, TERRAIN_MEMORY, columnsOf } from "./ground.js";
import { type Source, isReprojected, pointsOf, shownSrs, unlessEmpty } from "./source.js";

export const USUAL_COLUMNS = ["x", "y", "z", "classification", "intensity", "red", "green", "blue"];
const POINTS_PER_BLOCK = 65_536;
const OVERSHOOT = 1.1;
const BUSY_MILLISECONDS = 8;

export interface LayerPlan {
  /** About the most points to hold. */
  budget: number;
  /** The sample to ask for, if it is not the budget. */
  preview?: number;
  extra: Extra | undefined;
  /** If set, the points pass through these hooks, and then get their heights above the ground. */
  groundHooks?: readonly Step[] | undefined;
  /** The region to read. A layer with no region is the source's overview. */
  region?: Extent;
  /** Keeps only the points within this. */
  ring?: readonly Position[];
}

/** An even sample of a source, or of a region of it. */
export class Layer {
  blocks: Block[] = [];
  count = 0;
  /** `partial` if it was cancelled or failed. */
  status: "loading" | "loaded" | "partial" = "loading";
  /** The distance between neighbouring points, in world units. */
  spacing: number;
  /** Where most of the points are. It is set once the layer is loaded. */
  bulk: Pick<Bulk, "extent" | "share"> | undefined;
  /** The level that is white. Some files keep colours of 8 bits in their 16. */
  white = 255;
  warnings: string[] = [];
  /** What finding the ground reported. */
  remarks: string[] = [];
  /** The share of the arriving points that there is room for. */
  #kept = 1;
  /** Whether its blocks are another layer's, which are drawn until its own first points arrive. */
  #isBorrowing = false;

  constructor(
    readonly source: Source,
    readonly frame: Frame,
    readonly plan: LayerPlan,
  ) {
    this.spacing = this.#spacingOf(this.#expectedCount(), 1);
  }

  get isOverview(): boolean {
    return !this.plan.region;
  }

  get columns(): readonly string[] {
    return this.plan.groundHooks ? columnsOf(this.source, this.plan.groundHooks) : this.source.columns;
  }

  /** Finding the ground gives no points until it is done, so the scene would be blank meanwhile. */
  borrowBlocks({ blocks, count, spacing, white }: Layer): void {
    Object.assign(this, { blocks: [...blocks], count, spacing, white });
    this.#isBorrowing = true;
  }

  /** The extent in the scene's CRS. While the layer loads, it is the header's extent, which may be wrong. */
  get extent(): Extent {
    if (this.plan.region) return this.plan.region;
    const trustsHeader = this.status === "loading" && !isReprojected(this.source, this.frame);
    if (!trustsHeader) return unionOf(this.blocks.map((block) => block.extent));
    const { info, extent } = this.source;
    const turn = this.frame.longitudeShift(info, centreOf(extent)[0]);
    return [extent[0] + turn, extent[1] + turn, extent[2], extent[3]];
  }

  async load(watching: Watching, onBlock: () => void | Promise<void>): Promise<void> {
    const { source, frame } = this;
    const { budget, preview = budget, extra, groundHooks, region, ring } = this.plan;
    const columns = this.columns.filter((name) => USUAL_COLUMNS.includes(name) || name === extra?.name);
    // Finding the ground takes every point, so they are sampled here instead of in a preview.
    const request = {
      columns,
      ...(groundHooks ? { memory: TERRAIN_MEMORY } : { preview }),
      ...(region && { region }),
      ...watching,
    };
    const stream = pointsOf(source, frame, request);
    if (groundHooks) {
      for (const { name, args } of groundHooks) stream.pipe(name, args);
      stream.pipe("normalize", { column: HEIGHT_ABOVE_GROUND });
      if (!region) this.#kept = Math.min(1, budget / source.count);
    }
    if (ring) stream.pipe("vector_crop", { vector: polygonText(ring), vector_srs: shownSrs(source, frame) });
    let yieldedAt = performance.now();
    try {
      for await (const chunk of stream) {
        if (frame.isAngular)
          chunk.x.forEach((x, at, all) => (all[at] = x + frame.longitudeShift(source.info, x)));
        for (let start = 0; start < chunk.length; start += POINTS_PER_BLOCK) {
          // Chunks that are waiting would otherwise all be taken in one task.
          if (performance.now() - yieldedAt > BUSY_MILLISECONDS) yieldedAt = await yieldToPage();
          watching.signal.throwIfAborted();
          const rows = { start, count: Math.min(POINTS_PER_BLOCK, chunk.length - start), share: this.#kept };
          this.#add(new Block(chunk, rows, frame.heightFactor(source.info), extra));
          await onBlock();
        }
      }
      [this.status, this.warnings] = ["loaded", stream.summary?.warnings ?? []];
      this.remarks = stream.summary?.remarks ?? [];
    } catch (error) {
      this.status = "partial";
      if (!region) throw error;
      unlessEmpty(error);
      this.status = "loaded";
    }
    if (this.count === 0) return;
    const bulk = bulkOf(this.blocks, this.extent);
    this.bulk = { extent: bulk.extent, share: bulk.share };
    this.spacing = this.#spacingOf(this.count * bulk.share, coveredShare(bulk), bulk.extent);
  }

  /** Drops the layer's last block. */
  shrink(): void {
    this.count -= this.blocks.pop()?.count ?? 0;
  }

  #add(block: Block): void {
    if (this.#isBorrowing) [this.blocks, this.count, this.#isBorrowing] = [[], 0, false];
    this.blocks.push(block);
    this.count += block.count;
    // Where the points are denser than their file's average, a preview gives more than was asked for.
    if (this.count > OVERSHOOT * this.plan.budget + this.blocks.length) {
      const share = (0.85 * this.plan.budget) / this.count;
      this.#kept *= share;
      this.blocks = this.blocks.map((each) => each.thinned(share));
      this.count = this.blocks.reduce((sum, each) => sum + each.count, 0);
    }
    if (this.white === 255 && block.rgb?.some((level) => level > 255)) this.white = 65_535;
    if (!Number.isFinite(this.spacing)) this.spacing = this.#spacingOf(this.count, 1);
  }

  #expectedCount(): number {
    const { region, budget } = this.plan;
    const isComparable = region && !isReprojected(this.source, this.frame);
    const share = isComparable ? Math.min(1, sizeOf(region) / sizeOf(this.source.extent)) : 1;
    return Math.max(1, Math.min(budget, this.source.count * share));
  }

  #spacingOf(count: number, covered: number, extent = this.extent): number {
    if (!(spanOf(extent) >= 0)) return NaN;
    const [west, south, east, north] = this.frame.worldBox(extent);
    const onSurface = Math.sqrt(((east - west) * (north - south) * covered) / count);
    return Math.max(onSurface, Math.hypot(east - west, north - south) / count);
  }
}

/** The share of its extent that has points, which for a corridor or a track is small. */
function coveredShare({ extent: [west, east, south, north], positions }: Bulk): number {
  const side = Math.ceil(Math.sqrt(positions.length / 8));
  const cellOf = (share: number) => Math.min(side - 1, Math.floor(share * side) || 0);
  const cells = positions.map(
    ([x, y]) => cellOf((x - west) / (east - west)) * side + cellOf((y - south) / (north - south)),
  );
  return new Set(cells).size / side ** 2;
}

/** Lets the page draw and take input. A timer would be slowed to a crawl in a hidden tab. */
export function yieldToPage(): Promise<number> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve(performance.now());
    };
    port2.postMessage(null);
  });
}

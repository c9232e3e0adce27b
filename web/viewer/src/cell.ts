/** A value that tells its watchers when it is set. */
export class Cell<T> {
  readonly #watchers: (() => void)[] = [];
  #value: T;

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set value(value: T) {
    if (Object.is(value, this.#value)) return;
    this.#value = value;
    this.changed();
  }

  /** For a value that was changed in place. */
  changed(): void {
    for (const watcher of this.#watchers) watcher();
  }

  onChange(watcher: () => void): void {
    this.#watchers.push(watcher);
  }
}

export type Watched = readonly Pick<Cell<unknown>, "onChange">[];

/** Calls `effect` now, and whenever one of the cells changes. */
export function watch(cells: Watched, effect: () => void): void {
  for (const cell of cells) cell.onChange(effect);
  effect();
}

/** Calls `effect` once the cells have been still for a while. */
export function watchSettled(cells: Watched, milliseconds: number, effect: () => void): void {
  let timer: number | undefined;
  watch(cells, () => {
    clearTimeout(timer);
    timer = setTimeout(effect, milliseconds);
  });
}

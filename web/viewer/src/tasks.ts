// Long work, and what the user is told of it.
import type { Progress } from "swathe";

import { Cell } from "./cell.js";

export interface Task {
  label: string;
  progress: Progress | undefined;
  cancel: () => void;
}

export interface Notice {
  kind: "error" | "note";
  text: string;
}

/** The options that tie a call of the package to a task. */
export interface Watching {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

const MOST_NOTICES = 4;
const NOTE_MILLISECONDS = 8000;
/** Each step of a bar repaints the page, which without a GPU takes time from the work. */
const PROGRESS_MILLISECONDS = 400;

export const tasks = new Cell<readonly Task[]>([]);
export const notices = new Cell<readonly Notice[]>([]);

/** An error stays until it is dismissed. */
export function tell(kind: Notice["kind"], text: string): void {
  const notice = { kind, text };
  notices.value = [...notices.value.filter((other) => other.text !== text), notice].slice(-MOST_NOTICES);
  if (kind === "note") setTimeout(() => dismiss(notice), NOTE_MILLISECONDS);
}

export function dismiss(notice: Notice): void {
  notices.value = notices.value.filter((other) => other !== notice);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Shows progress and a way to cancel. If the work fails the user is told; then, or if it is cancelled, it gives nothing. */
export async function attempt<T>(
  label: string,
  work: (watching: Watching) => Promise<T>,
  outer?: AbortSignal,
): Promise<T | undefined> {
  const own = new AbortController();
  const signal = outer ? AbortSignal.any([own.signal, outer]) : own.signal;
  const task: Task = { label, progress: undefined, cancel: () => own.abort() };
  let shownAt = performance.now();
  const onProgress = (progress: Progress) => {
    if (performance.now() - shownAt < PROGRESS_MILLISECONDS) return;
    [task.progress, shownAt] = [progress, performance.now()];
    tasks.changed();
  };
  tasks.value = [...tasks.value, task];
  try {
    const result = await work({ signal, onProgress });
    return signal.aborted ? undefined : result;
  } catch (error) {
    if (!signal.aborted) tell("error", messageOf(error));
    return undefined;
  } finally {
    tasks.value = tasks.value.filter((other) => other !== task);
  }
}

/** Work of which only the latest matters. */
export class Latest {
  #controller = new AbortController();

  /** Cancels the last, and gives the signal for the next. */
  renew(): AbortSignal {
    this.#controller.abort();
    return (this.#controller = new AbortController()).signal;
  }
}

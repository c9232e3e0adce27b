// Long work, and what the user is told of it.
import { type Signal, signal } from "@preact/signals-core";
import type { Progress } from "swathe";

export interface Task {
  label: string;
  progress: Signal<Progress | undefined>;
  cancel: () => void;
}

export interface Notice {
  kind: "error" | "note";
  text: string;
  /** The work that the notice is about. The notice goes when that work is redone, or the scene is replaced. */
  topic?: string;
  retry?: () => unknown;
}

/** The options that tie a call of the package to a task. */
export interface Watching {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

const NOTE_MILLISECONDS = 8000;
/** Each step of a bar repaints the page, which without a GPU takes time from the work. */
const PROGRESS_MILLISECONDS = 400;

export const tasks = signal<readonly Task[]>([]);
export const notices = signal<readonly Notice[]>([]);

/** An error stays until it is dismissed or forgotten. */
export function tell(kind: Notice["kind"], text: string, more: Pick<Notice, "topic" | "retry"> = {}): void {
  const notice = { kind, text, ...more };
  notices.value = [...notices.peek().filter((other) => other.text !== text), notice];
  if (kind === "note") setTimeout(() => dismiss(notice), NOTE_MILLISECONDS);
}

export function dismiss(notice: Notice): void {
  notices.value = notices.peek().filter((other) => other !== notice);
}

/** Drops the notices of one topic, or of any. */
export function forget(topic?: string): void {
  notices.value = notices
    .peek()
    .filter((notice) => !notice.topic || notice.topic !== (topic ?? notice.topic));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export type Ending<T> =
  { status: "done"; value: T } | { status: "failed"; error: unknown } | { status: "cancelled" };

/** Does some work. If it has a label, its progress and a way to cancel it are shown. */
export async function track<T>(
  label: string | undefined,
  work: (watching: Watching) => Promise<T>,
  outer?: AbortSignal,
): Promise<Ending<T>> {
  const own = new AbortController();
  const stop = outer ? AbortSignal.any([own.signal, outer]) : own.signal;
  const task: Task = { label: label ?? "", progress: signal(undefined), cancel: () => own.abort() };
  let shownAt = performance.now();
  const onProgress = (progress: Progress) => {
    if (performance.now() - shownAt < PROGRESS_MILLISECONDS) return;
    [task.progress.value, shownAt] = [progress, performance.now()];
  };
  if (label) tasks.value = [...tasks.peek(), task];
  try {
    const value = await work({ signal: stop, onProgress });
    return stop.aborted ? { status: "cancelled" } : { status: "done", value };
  } catch (error) {
    return stop.aborted ? { status: "cancelled" } : { status: "failed", error };
  } finally {
    // The task is removed after the caller has handled the ending, so that the page never looks idle too soon.
    if (label) setTimeout(() => (tasks.value = tasks.peek().filter((other) => other !== task)));
  }
}

/** Tracks some work, and tells the user if it fails. Returns undefined if it fails or is cancelled. */
export async function attempt<T>(
  label: string,
  work: (watching: Watching) => Promise<T>,
  outer?: AbortSignal,
): Promise<T | undefined> {
  const ending = await track(label, work, outer);
  if (ending.status !== "cancelled") forget(label);
  if (ending.status === "failed") tell("error", messageOf(ending.error), { topic: label });
  return ending.status === "done" ? ending.value : undefined;
}

/** Cancels earlier work when new work starts. */
export class Latest {
  #controller = new AbortController();

  /** Cancels the previous work, and returns the abort signal for the next. */
  renew(): AbortSignal {
    this.#controller.abort();
    return (this.#controller = new AbortController()).signal;
  }
}

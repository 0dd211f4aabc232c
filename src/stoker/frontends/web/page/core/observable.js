import { useLayoutEffect, useReducer } from "../vendor/hooks.js";

/** State that lives outside the components. Change its fields, then call `changed`. */
export class Observable {
  /** @type {Set<() => void>} */
  #watchers = new Set();

  /** @param {() => void} watcher */
  watch(watcher) {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  changed() {
    for (const watcher of this.#watchers) watcher();
  }
}

/**
 * Draw this component again whenever `subject` changes.
 * @template {Observable | null | undefined} T
 * @param {T} subject
 */
export function useWatched(subject) {
  const [, redraw] = useReducer((/** @type {number} */ count) => count + 1, 0);
  useLayoutEffect(() => subject?.watch(() => redraw(null)), [subject]);
  return subject;
}

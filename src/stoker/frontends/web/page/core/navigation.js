import { host } from "./host.js";
import { Observable } from "./observable.js";

class Navigation extends Observable {
  view = host.recall("view") || "chat";
  /** @type {Source | null} The file that the page itself shows. */
  source = null;

  /** @param {string} view */
  go(view) {
    this.view = view;
    host.remember("view", view);
    this.changed();
  }

  /** @param {Source} source */
  open(source) {
    if (host.editor && !source.knowledge) return host.editor.open(source.path, source.startLine || 1);
    this.source = source;
    this.changed();
  }

  close() {
    this.source = null;
    this.changed();
  }
}

export const navigation = new Navigation();

import { Observable } from "./observable.js";

/** Tells whatever shows a setting that this page has saved one. */
class SettingsChanges extends Observable {
  count = 0;

  note() {
    this.count++;
    this.changed();
  }
}

export const settingsChanges = new SettingsChanges();

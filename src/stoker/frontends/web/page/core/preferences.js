import { host } from "./host.js";
import { Observable } from "./observable.js";

/** How the page looks. An empty choice follows the system, or the editor. */
class Preferences extends Observable {
  chosen = { theme: host.recall("theme"), language: host.recall("language") };

  get language() {
    return (this.chosen.language || navigator.language).startsWith("zh") ? "zh-CN" : "en";
  }

  /**
   * @param {"theme" | "language"} name
   * @param {string} value
   */
  choose(name, value) {
    this.chosen[name] = value;
    host.remember(name, value);
    this.apply();
    this.changed();
  }

  apply() {
    document.documentElement.lang = this.language;
    document.documentElement.dataset.theme = this.chosen.theme;
  }
}

export const preferences = new Preferences();
preferences.apply();

import { CHINESE } from "./chinese.js";
import { preferences } from "./preferences.js";

/** @typedef {keyof typeof CHINESE} Phrase So a phrase with no translation is a type error. */

/**
 * A phrase in the user's language. `{0}` is the first value, and `{s}` makes a plural of it.
 * @param {Phrase} phrase
 * @param {(string | number)[]} values
 */
export function t(phrase, ...values) {
  return translated(phrase).replace(/\{(\d|s)\}/g, (_, slot) => {
    if (slot === "s") return values[0] === 1 ? "" : "s";
    return typeof values[slot] === "number" ? number(values[slot]) : values[slot];
  });
}

/**
 * Words of the engine's, translated if they are known.
 * @param {string} words
 */
export function translated(words) {
  const isKnown = preferences.language !== "en" && Object.hasOwn(CHINESE, words);
  return isKnown ? CHINESE[/** @type {Phrase} */ (words)] : words;
}

/** @param {number} value */
export const number = (value) => value.toLocaleString(preferences.language, { maximumFractionDigits: 1 });

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);

/** @param {number} milliseconds */
export function when(milliseconds) {
  const date = new Date(milliseconds);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(preferences.language, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}

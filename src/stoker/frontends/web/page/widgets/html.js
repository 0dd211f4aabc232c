import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

/** Markup as a tagged template. Whatever is put into one stays text. */
export const html = htm.bind(h);

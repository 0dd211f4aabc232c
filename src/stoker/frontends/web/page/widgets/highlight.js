import hljs from "../vendor/highlight.js";
import purify from "../vendor/purify.js";
import { html } from "./html.js";

const MOST_CHARS = 100_000;

hljs.registerAliases(["vue", "svelte"], { languageName: "xml" });

/** @param {string} path */
export const languageOf = (path) => path.split(/[./]/).at(-1) ?? "";

/**
 * Code in colour, line by line, so that each line can have its own number and mark.
 * @param {string} code
 * @param {string} language
 * @returns {Children[][]}
 */
export function highlightedLines(code, language) {
  const text = code.replace(/\r\n?/g, "\n");
  if (text.length > MOST_CHARS || !hljs.getLanguage(language)) return text.split("\n").map((line) => [line]);
  const marked = `<span>${hljs.highlight(text, { language, ignoreIllegals: true }).value}</span>`;
  const tree = purify.sanitize(marked, { ALLOWED_TAGS: ["span"], ALLOWED_ATTR: ["class"], RETURN_DOM_FRAGMENT: true });
  const walker = document.createTreeWalker(tree ?? new DocumentFragment(), NodeFilter.SHOW_TEXT);
  /** @type {Children[][]} */
  const lines = [[]];
  while (walker.nextNode()) {
    const { nodeValue, parentElement } = walker.currentNode;
    const kind = parentElement?.className;
    for (const [index, piece] of (nodeValue ?? "").split("\n").entries()) {
      if (index) lines.push([]);
      if (piece) lines[lines.length - 1].push(kind ? html`<span class=${kind}>${piece}</span>` : piece);
    }
  }
  return lines;
}

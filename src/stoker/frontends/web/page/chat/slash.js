/**
 * @typedef {object} Slash
 * @property {string} name
 * @property {import("../core/words.js").Phrase} summary
 * @property {Command} [command]
 * @property {boolean} [needsCode]
 * @property {(text: string) => object} [data] What the rest of the text means, if it is not `inputText`.
 */

/** @type {Slash[]} */
export const SLASHES = [
  { name: "explain", summary: "Explain the code", command: "CODE:EXPLAIN", needsCode: true },
  { name: "edit", summary: "Change the code as you say", command: "INLINECHAT:DIRECT", needsCode: true },
  { name: "fix", summary: "Fix what you say is wrong", command: "CODE:FIX", needsCode: true },
  { name: "doc", summary: "Write doc comments", command: "CODE:COMMENT", needsCode: true },
  { name: "comment", summary: "Comment the lines", command: "CODE:INLINE_COMMENT", needsCode: true },
  { name: "optimize", summary: "Make it faster or clearer", command: "CODE:OPTIMIZE", needsCode: true },
  { name: "split", summary: "Split a long function", command: "CODE:SPLIT", needsCode: true },
  { name: "check", summary: "Look for faults", command: "CODE:CHECK", needsCode: true },
  { name: "test", summary: "Write tests", command: "TEST:MAKE_CODE", needsCode: true, data: testing },
  { name: "debug", summary: "Find the cause of an error", command: "CODE:DEBUG" },
  { name: "commit", summary: "Write a commit message", command: "GIT:COMMIT_MESSAGE" },
  { name: "new", summary: "New chat" },
];

/**
 * @param {string} text The cases to test, and `--run` as on the command line.
 * @returns {Data<"TEST:MAKE_CODE">}
 */
function testing(text) {
  const cases = text.replace(/^--run\b|\s--run$/, "").trim();
  return { run: cases !== text.trim(), ...(cases && { cases }) };
}

/** @param {Command} command */
export function slashFor(command) {
  const slash = SLASHES.find((one) => one.command === command);
  return slash ? `/${slash.name}` : "";
}

const SLASH = /^\/(\w+)(?:\s+|$)/;
const PLACE = /^@(?:"([^"]+)"|([^\s:]+))(?::(\d+)(?:-(\d+))?|::(\S+))?(?:\s+|$)/;

/**
 * Read `/edit @src/a.py:10-20 use a set`. Null for anything else, such as a question that starts with a path.
 * @param {string} text
 */
export function readSlash(text) {
  const [head = "", name] = SLASH.exec(text) ?? [];
  const slash = SLASHES.find((one) => one.name === name);
  if (!slash) return null;
  const [place = "", quoted, bare, first, last, symbol] =
    (slash.needsCode && PLACE.exec(text.slice(head.length))) || [];
  const inputText = text.slice(head.length + place.length);
  return { slash, inputText, symbol, path: quoted ?? bare, first: Number(first ?? 0), last: Number(last ?? 0) };
}

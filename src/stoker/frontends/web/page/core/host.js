import { browserHost } from "./browser-host.js";
import { editorHost } from "./editor-host.js";

/** What the page runs in. */
export const host = typeof acquireVsCodeApi === "function" ? editorHost(acquireVsCodeApi()) : browserHost();

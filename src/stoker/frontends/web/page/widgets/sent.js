import { useCommand } from "../core/use-command.js";
import { number, percent, t, translated } from "../core/words.js";
import { CodeBlock } from "./code.js";
import { Button, Fold } from "./controls.js";
import { html } from "./html.js";
import { Status } from "./status.js";

const COLOURS = 7;
/** @type {Record<string, import("../core/words.js").Phrase>} */
const NAMES = { system: "instructions", ask: "the question" };

/** @typedef {{command: Command, data: object, fields: Fields}} Asking */

/**
 * "What was sent". For a result that does not list its parts, a dry run of `again` stands in.
 * @param {{parts?: Part[], window?: number, again?: Asking | null}} props
 */
export function Sent({ parts, window, again }) {
  const dryRun = useCommand(again?.command ?? "TALK:RESEND");
  const preview = /** @type {Preview | null} */ (dryRun.result);
  const build = () => again && dryRun.run({ ...again.data, dryRun: true }, again.fields);
  const [shown, room] = parts && window ? [parts, window] : [preview?.parts, preview?.budget ?? 1];
  const total = shown?.reduce((sum, part) => sum + part.tokens, 0) ?? 0;
  const summary = html`
    <span>${t("What was sent")}</span>
    ${shown && html`<${Bar} parts=${shown} room=${room} /><span>${t("{0} of {1} tokens", total, room)}</span>`}`;
  return html`
    <${Fold} kind="sent" summary=${summary} onOpen=${parts || preview ? undefined : build}>
      ${shown && html`<ul class="parts">${shown.map((part, index) => html`<${Share} part=${part} index=${index} room=${room} />`)}</ul>`}
      ${!parts && !again && html`<p class="faint">${t("The parts of this prompt were not kept.")}</p>`}
      ${parts && again && !preview && html`<div><${Button} onClick=${build}>${t("Show the prompt")}<//></div>`}
      <${Status} request=${dryRun.request} />
      ${preview && html`<${CodeBlock} code=${preview.prompt} title=${t("Built again just now, and not sent")} />`}
    <//>`;
}

/** @param {{parts: Part[], room: number}} props */
function Bar({ parts, room }) {
  const piece = (/** @type {Part} */ { tokens }, /** @type {number} */ index) =>
    tokens > 0 && html`<span class="colour-${index % COLOURS}" style=${{ width: `${(100 * tokens) / room}%` }} />`;
  return html`<span class="bar" aria-hidden="true">${parts.map(piece)}</span>`;
}

/** @param {{part: Part, index: number, room: number}} props */
function Share({ part: { name, tokens, state, reason }, index, room }) {
  return html`
    <li class=${state}>
      <span class="swatch colour-${index % COLOURS}" />
      <span class="grow">
        ${Object.hasOwn(NAMES, name) ? t(NAMES[name]) : translated(name)} <span class="faint">${translated(reason)}</span>
      </span>
      ${state !== "whole" && html`<span class="badge warning">${translated(state)}</span>`}
      <span class="figure">${number(tokens)}</span><span class="figure faint">${percent(tokens / room)}</span>
    </li>`;
}

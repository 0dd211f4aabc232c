import { engine } from "../core/engine.js";
import { host } from "../core/host.js";
import { navigation } from "../core/navigation.js";
import { useWatched } from "../core/observable.js";
import { t } from "../core/words.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { labelOf } from "../widgets/code.js";
import { Button, Icon, isComposing, Segments } from "../widgets/controls.js";
import { html } from "../widgets/html.js";
import { ModelChoice } from "../widgets/model-choice.js";
import { Note } from "../widgets/status.js";
import { chats, placeOf, sourceOf } from "./chats.js";
import { Menu, useMenu } from "./menu.js";
import { readSlash } from "./slash.js";

const MOST_DRAFT_CHARS = 200_000;

export function Composer() {
  const { current, selection } = useWatched(chats);
  const { view, source } = useWatched(navigation);
  const box = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const [{ text, caret }, setDraft] = useState({ text: host.recall("draft"), caret: 0 });
  const [mode, setMode] = useState("ask");
  const [problem, setProblem] = useState("");
  const menu = useMenu(text.slice(0, caret), (typed, chosen) => {
    const head = text.slice(0, caret - typed.length) + chosen;
    write(head + text.slice(caret), head.length);
  });
  const canSend = useWatched(engine).state === "connected" && Boolean(text.trim()) && !current.isRunning;

  useLayoutEffect(() => {
    if (view === "chat" && !source && (!host.editor || document.hasFocus())) box.current?.focus();
  }, [view, current]);

  function read() {
    const { value = "", selectionStart = 0 } = box.current ?? {};
    setDraft({ text: value, caret: selectionStart });
    host.remember("draft", value.length < MOST_DRAFT_CHARS ? value : "");
  }

  /** @param {string} value */
  function write(value, position = value.length) {
    if (!box.current) return;
    box.current.value = value;
    box.current.setSelectionRange(position, position);
    read();
  }

  function send() {
    if (!canSend) return;
    const refusal = submit(text.trim(), mode);
    setProblem(refusal);
    if (!refusal) write("");
    box.current?.focus();
  }

  /** @param {KeyboardEvent} event */
  function pressed(event) {
    if (isComposing(event)) return;
    if (menu.takes(event)) event.stopPropagation();
    else if (event.key === "Enter" && !event.shiftKey) send();
    else if (event.key === "Escape" && current.isRunning) current.stop();
    else if (event.key === "ArrowUp" && !text) write(current.turns.at(-1)?.question ?? "");
    else return;
    event.preventDefault();
  }

  const hasMenu = menu.items.length > 0;
  const modes = [
    ["ask", t("Ask")],
    ["agent", t("Agent")],
  ];
  return html`
    <div class="composer">
      ${hasMenu && html`<${Menu} ...${menu} />`}
      ${problem && html`<${Note} tone="warning" text=${problem} />`}
      ${selection && html`<${Selection} place=${selection} />`}
      <textarea ref=${box} rows="1" value=${text} aria-label=${t("Message")} aria-autocomplete="list"
        aria-controls=${hasMenu ? "menu" : null} aria-activedescendant=${hasMenu ? `menu-${menu.active}` : null}
        placeholder=${t(mode === "agent" ? "Describe a task for the agent" : "Ask anything. @ for code, / for actions")}
        onInput=${read} onClick=${read} onKeyUp=${read} onKeyDown=${pressed} />
      <div class="controls">
        <${Segments} label=${t("Mode")} options=${modes} value=${mode} onChoose=${setMode} />
        <${ModelChoice} role="chat" label=${t("Model")} />
        ${
          current.isRunning
            ? html`<${Button} kind="primary" icon="square" label=${t("Stop")} onClick=${() => current.stop()} />`
            : html`<${Button} kind="primary" icon="arrow-up" label=${t("Send")} disabled=${!canSend} onClick=${send} />`
        }
      </div>
    </div>`;
}

/** @param {{place: Place}} props */
function Selection({ place }) {
  const label = labelOf(sourceOf(place));
  return html`
    <div class="chip selection" title=${label}>
      <${Icon} name="file-code" /><span>${label.split(/[\\/]/).at(-1)}</span>
      <${Button} icon="x" label=${t("Leave this code out")} onClick=${() => chats.select(null)} />
    </div>`;
}

/**
 * Start what the text asks for, or give the reason why not.
 * @param {string} text
 * @param {string} mode
 */
export function submit(text, mode = "ask") {
  const { current, selection } = chats;
  const read = readSlash(text);
  if (read) {
    const { slash, path, first, last, inputText, symbol } = read;
    const place = path ? placeOf(path, first, last) : selection;
    if (slash.needsCode && !place) return t("Select some code first, or name it: `/{0} @FILE:10-20`.", slash.name);
    const data = { ...(slash.data?.(inputText) ?? (inputText && { inputText })), ...(symbol && { symbol }) };
    if (slash.command) current.start(slash.command, data, slash.name === "commit" ? null : place, text);
    else chats.open();
  } else if (mode === "agent") {
    /** @type {Data<"AGENT:RUN">} */
    const data = { inputText: text, runId: current.runId, create: true, interactive: true };
    current.start("AGENT:RUN", data, selection, text);
  } else current.start("TALK:ASK", { inputText: text }, selection, text);
  return "";
}

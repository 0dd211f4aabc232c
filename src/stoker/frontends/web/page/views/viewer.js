import { chats, placeOf } from "../chat/chats.js";
import { navigation } from "../core/navigation.js";
import { useCommand } from "../core/use-command.js";
import { t } from "../core/words.js";
import { useLayoutEffect, useMemo, useRef, useState } from "../vendor/hooks.js";
import { Button, Form, typing } from "../widgets/controls.js";
import { highlightedLines, languageOf } from "../widgets/highlight.js";
import { html } from "../widgets/html.js";
import { Status } from "../widgets/status.js";

const LINES_AROUND = 400;

/** @param {{source: Source}} props A file, where there is no editor to show it. */
export function Viewer({ source }) {
  const { path, knowledge, startLine = 0, endLine = 0 } = source;
  const reading = useCommand("ACTION:READ_DOCUMENT");
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const [span, setSpan] = useState(startLine ? `${startLine}-${Math.max(startLine, endLine)}` : "");
  const [anchor = 0, end = anchor] = span.match(/\d+/g)?.map(Number) ?? [];
  const [first, last] = [Math.min(anchor, end), Math.max(anchor, end)];

  useLayoutEffect(() => {
    dialog.current?.showModal();
    reading.run({ knowledge }, { path });
  }, []);

  /** @param {MouseEvent} event */
  function clicked({ target, shiftKey }) {
    if (target === dialog.current) return dialog.current?.close();
    const line = target instanceof Element && target.closest(".line")?.getAttribute("data-line");
    if (line && (shiftKey || getSelection()?.isCollapsed)) setSpan(`${shiftKey && anchor ? anchor : line}-${line}`);
    if (line && shiftKey) getSelection()?.removeAllRanges();
  }

  function ask() {
    chats.select(placeOf(path, first, last));
    dialog.current?.close();
    navigation.go("chat");
    requestAnimationFrame(() =>
      /** @type {HTMLElement | null} */ (document.querySelector(".composer textarea"))?.focus(),
    );
  }

  return html`
    <dialog class="viewer" ref=${dialog} aria-label=${path} onClose=${() => navigation.close()} onClick=${clicked}>
      <header>
        <strong class="grow tail"><bdi>${knowledge ? `${knowledge}: ` : ""}${path}</bdi></strong>
        <${Button} icon="x" label=${t("Close")} onClick=${() => dialog.current?.close()} />
      </header>
      <${Status} request=${reading.request} />
      ${reading.result && html`<${Text} ...${reading.result} first=${first} last=${last} />`}
      ${
        reading.result &&
        !knowledge &&
        html`<${Form} onSubmit=${ask}>
          <label class="row">${t("Lines")}
            <input size="9" value=${span} placeholder=${t("all")} onInput=${typing(setSpan)} />
          </label>
          <span class="grow faint hint">${t("Click a line, and Shift-click another.")}</span>
          <${Button} type="submit" kind="primary" icon="message-square">${t("Ask about this")}<//>
        <//>`
      }
    </dialog>`;
}

/** @param {{path: string, text: string, first: number, last: number}} props Of a long file, the part near `first`. */
function Text({ path, text, first, last }) {
  const [[from, to], setShown] = useState([Math.max(0, first - LINES_AROUND), first + LINES_AROUND]);
  const all = useMemo(() => text.replace(/\r?\n$/, "").split(/\r\n?|\n/), [text]);
  const lines = useMemo(
    () => highlightedLines(all.slice(from, to).join("\n"), languageOf(path)),
    [all, from, to, path],
  );
  const scroller = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(
    () => void scroller.current?.querySelector(".marked")?.scrollIntoView({ block: "start", inline: "start" }),
    [],
  );
  const drawn = lines.map((line, index) => {
    const at = from + index + 1;
    return html`<span key=${at} class="line ${first <= at && at <= last ? "marked" : ""}" data-line=${at}>${line}${"\n"}</span>`;
  });
  const more = (/** @type {[number, number]} */ shown) =>
    html`<${Button} onClick=${() => setShown(shown)}>${t("Show more")}<//>`;
  return html`
    <div class="text" tabindex="0" ref=${scroller}>
      ${from > 0 && more([Math.max(0, from - LINES_AROUND), to])}
      <pre class="code"><code>${drawn}</code></pre>
      ${to < all.length && more([from, to + LINES_AROUND])}
    </div>`;
}

import { t } from "../core/words.js";
import { CodeBlock } from "../widgets/code.js";
import { Fold } from "../widgets/controls.js";
import { languageOf } from "../widgets/highlight.js";
import { html } from "../widgets/html.js";
import { Note } from "../widgets/status.js";

/** @param {Result<"TEST:MAKE_CODE">} props */
export function TestsOutcome({ path, added, ran, failing, dropped, coverage }) {
  const aside = (/** @type {string} */ verdict, /** @type {(typeof failing)[number]} */ { name, reason, code }) => html`
    <${Fold} summary=${html`<span class="badge warning">${verdict}</span>${name}`}>
      <pre class="plain">${reason}</pre>
      ${code && html`<${CodeBlock} code=${code} language=${languageOf(path)} />`}
    <//>`;
  const summary = t(ran ? "{0} new test{s}, run and passing." : "{0} new test{s}, not run.", added.length);
  return html`
    <${Note} tone=${ran && added.length ? "good" : "warning"} text=${summary} />
    ${coverage && html`<${Note} text=${t("Lines covered: {0} before and {1} now, of {2}.", coverage.before, coverage.after, coverage.lines)} />`}
    ${failing.map((test) => aside(t("failed"), test))}
    ${dropped.map((test) => aside(t("dropped"), test))}`;
}

import { useWatched } from "../core/observable.js";
import { t, translated } from "../core/words.js";
import { SourceLink } from "../widgets/code.js";
import { Button, Fold, Icon } from "../widgets/controls.js";
import { Diff } from "../widgets/diff.js";
import { html } from "../widgets/html.js";
import { Markdown } from "../widgets/markdown.js";
import { Decision } from "../widgets/offer.js";

/** @typedef {import("./agent-run.js").AgentRun} AgentRun */

/** @type {Record<string, import("../widgets/controls.js").IconName>} */
const ICONS = {
  running: "loader-circle",
  done: "circle-check",
  failed: "circle-x",
  refused: "ban",
  pending: "circle",
  in_progress: "circle-dot",
  completed: "circle-check",
};

/** @param {{run: AgentRun}} props */
export function AgentView({ run }) {
  const { isRunning, result } = useWatched(run.request);
  const { steps, todos, approval, written } = run;
  const step = (/** @type {AgentRun["steps"][number]} */ one) =>
    typeof one === "string" ? html`<${Markdown} text=${one} />` : html`<${Tool} call=${one} isLive=${isRunning} />`;
  const todo = (/** @type {AgentRun["todos"][number]} */ { content, status }) =>
    html`<li class=${status}><${Icon} name=${ICONS[status] ?? "circle"} /><span>${content}</span></li>`;
  return html`
    ${steps.map(step)}
    ${todos.length > 0 && html`<ul class="todos" aria-label=${t("Plan")}>${todos.map(todo)}</ul>`}
    ${approval && html`<${Asking} key=${approval.approvalId} run=${run} approval=${approval} />`}
    ${written && html`<div class="sources">${result?.written.map((path) => html`<${SourceLink} source=${{ path }} short />`)}</div>`}
    ${written && html`<${Decision} offer=${written} />`}`;
}

/** @param {{call: import("./agent-run.js").ToolCall, isLive: boolean}} props */
function Tool({ call: { title, status, output, diff }, isLive }) {
  const state = status === "running" && !isLive ? "cancelled" : status;
  const summary = html`
    <span class="state ${state}" role="img" aria-label=${translated(state)}><${Icon} name=${ICONS[state] ?? "ban"} /></span>
    <span class="title">${title}</span>`;
  return html`
    <${Fold} kind="tool-call" summary=${summary}>
      ${diff && html`<${Diff} diff=${diff} />`}
      ${output && html`<pre class="plain" tabindex="0">${output}</pre>`}
    <//>`;
}

/** @param {{run: AgentRun, approval: import("./agent-run.js").Approval}} props */
function Asking({ run, approval: { title, diff } }) {
  return html`
    <div class="approval" role="group" aria-label=${t("The agent asks for permission")}>
      <strong><${Icon} name="shield-question-mark" />${t("The agent asks for permission")}</strong>
      <pre class="plain">${title}</pre>
      ${diff && html`<${Diff} diff=${diff} />`}
      <div class="row">
        <${Button} kind="primary" onClick=${() => run.answer("once")}>${t("Allow once")}<//>
        <${Button} onClick=${() => run.answer("always")}>${t("Allow for this run")}<//>
        <${Button} onClick=${() => run.answer("no")}>${t("Refuse")}<//>
      </div>
    </div>`;
}

import { t, translated } from "../core/words.js";
import { useEffect, useState } from "../vendor/hooks.js";
import { SourceLink } from "../widgets/code.js";
import { Button, Fold, Icon, typing } from "../widgets/controls.js";
import { Diff } from "../widgets/diff.js";
import { html } from "../widgets/html.js";
import { Markdown } from "../widgets/markdown.js";

/** @typedef {import("./agent-run.js").AgentRun} AgentRun */

const READING_MS = 700;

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

/** @param {{turn: import("./turn.js").Turn, run: AgentRun}} props */
export function AgentView({ turn, run }) {
  const { isRunning, outcome } = turn;
  const {
    steps,
    todos,
    approvals: [approval],
  } = run;

  /** @type {AgentRun["answer"]} */
  function answer(...given) {
    run.answer(...given);
    turn.changed();
  }

  const step = (/** @type {AgentRun["steps"][number]} */ one) =>
    typeof one === "string" ? html`<${Markdown} text=${one} />` : html`<${Tool} call=${one} isLive=${isRunning} />`;
  const todo = (/** @type {AgentRun["todos"][number]} */ { content, status }) =>
    html`<li class=${status}><${Icon} name=${ICONS[status] ?? "circle"} /><span>${content}</span></li>`;
  return html`
    ${steps.filter((one) => typeof one === "string" || one.kind !== "think").map(step)}
    ${todos.length > 0 && html`<ul class="todos" aria-label=${t("Plan")}>${todos.map(todo)}</ul>`}
    ${isRunning && approval && html`<${Asking} key=${approval.approvalId} approval=${approval} answer=${answer} />`}
    <div class="sources">${outcome.written?.map((path) => html`<${SourceLink} source=${{ path }} short />`)}</div>`;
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

/** @param {{approval: AgentRun["approvals"][number], answer: AgentRun["answer"]}} props */
function Asking({ approval, answer }) {
  const { title, diff, warning } = approval;
  const [reason, setReason] = useState("");
  // The next question appears where the last one was, so a click that was meant for that one must miss.
  const [isNew, setNew] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setNew(false), READING_MS);
    return () => clearTimeout(timer);
  }, []);

  /** @param {Data<"AGENT:APPROVE">["answer"]} choice */
  const press = (choice) => ({
    disabled: isNew,
    onClick: (/** @type {MouseEvent} */ { detail }) => detail < 2 && answer(approval, choice, reason),
  });
  const why = t("If you refuse, say why");
  return html`
    <div class="approval" role="group" aria-label=${t("The agent asks for permission")}>
      <strong><${Icon} name="shield-question-mark" />${t("The agent asks for permission")}</strong>
      <pre class="plain">${title}</pre>
      ${diff && html`<${Diff} diff=${diff} />`}
      ${warning && html`<p role="alert"><b>${warning}</b></p>`}
      <input aria-label=${why} placeholder=${why} value=${reason} onInput=${typing(setReason)} />
      <div class="row">
        <${Button} kind="primary" ...${press("once")}>${t("Allow once")}<//>
        ${!warning && html`<${Button} ...${press("always")}>${t("Allow for this run")}<//>`}
        <${Button} ...${press("no")}>${t("Refuse")}<//>
      </div>
    </div>`;
}

import { engine } from "../core/engine.js";
import { Offer } from "../widgets/offer.js";

/** @typedef {{id: string, name: string, title: string, status: string, output?: string, diff?: string}} ToolCall */
/** @typedef {{approvalId: string, tool: string, title: string, diff?: string}} Approval */

/** An agent's words and tool calls, in the order in which they came. */
export class AgentRun {
  runId = "";
  /** @type {(string | ToolCall)[]} */
  steps = [];
  /** @type {{content: string, status: string}[]} */
  todos = [];
  /** @type {Approval[]} */
  #asked = [];
  /** @type {Offer | null} */
  #written = null;

  /** @param {import("../core/engine.js").Request<any>} request */
  constructor(request) {
    /** @type {import("../core/engine.js").Request<"AGENT:RUN">} */
    this.request = request;
    request.onEvent = (event) => this.#hear(event);
  }

  get approval() {
    return this.request.isRunning ? this.#asked[0] : undefined;
  }

  /** What undoes the run, once it has ended. One that was stopped may have written too. */
  get written() {
    const { isRunning, result } = this.request;
    const hasWritten =
      result?.written.length ??
      this.steps.some((step) => typeof step !== "string" && step.diff && step.status === "done");
    if (!isRunning && hasWritten) this.#written ??= new Offer(this.runId, "", "Written");
    return this.#written;
  }

  /** @param {Data<"AGENT:APPROVE">["answer"]} answer */
  answer(answer) {
    const approval = this.#asked.shift();
    if (approval) engine.request("AGENT:APPROVE", { approvalId: approval.approvalId, answer });
    this.request.changed();
  }

  /** @param {{runId?: string, text?: string, discardText?: boolean, toolCall?: ToolCall, approval?: Approval, todos?: AgentRun["todos"]}} event */
  #hear({ runId, text, discardText, toolCall, approval, todos }) {
    const { steps } = this;
    const isSpeaking = typeof steps.at(-1) === "string";
    if (discardText && isSpeaking) steps.pop();
    else if (text) steps.push(isSpeaking ? `${steps.pop()}${text}` : text);
    if (toolCall) {
      const at = steps.findLastIndex(
        (step) => typeof step !== "string" && step.id === toolCall.id && step.status === "running",
      );
      steps[at < 0 ? steps.length : at] = toolCall;
    }
    if (approval) this.#asked.push(approval);
    this.runId = runId ?? this.runId;
    this.todos = todos ?? this.todos;
  }
}

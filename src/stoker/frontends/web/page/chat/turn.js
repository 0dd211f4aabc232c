import { engine } from "../core/engine.js";
import { Observable } from "../core/observable.js";
import { Offer } from "../widgets/offer.js";
import { AgentRun } from "./agent-run.js";

/** @typedef {Result<"TALK:HISTORY">["records"][number]} HistoryRecord */
/**
 * @typedef {Partial<Result<"TALK:ASK"> & Result<"INLINECHAT:DIRECT"> & Result<"TEST:MAKE_CODE"> & Result<"AGENT:RUN">
 *   & Result<"CODE:CHECK"> & Result<"GIT:COMMIT_MESSAGE">> & {interrupted?: boolean}} Outcome
 */

/** The commands whose turns the history keeps, and TALK:RESEND can answer again. */
const TALKING = ["TALK:ASK", "CODE:EXPLAIN", "CODE:DEBUG"];

/** A question and its answer, as it streams or as the history has it. */
export class Turn extends Observable {
  /** @type {import("../core/engine.js").Request<any> | null} */
  request = null;
  /** @type {HistoryRecord | null} */
  record = null;
  /** @type {Offer | null} */
  offer = null;
  /** @type {AgentRun | null} */
  agent = null;
  /** @type {Failure | null} Why this answer is still here, after the user asked for another. */
  setback = null;
  rating = "";

  /**
   * @param {string} question As the user sees it.
   * @param {Command} command
   * @param {object} data
   * @param {Fields} fields
   */
  constructor(question, command, data, fields) {
    super();
    this.question = question;
    this.command = command;
    this.data = data;
    this.fields = fields;
  }

  /** @param {HistoryRecord} record */
  static of(record) {
    const command = /** @type {Command} */ (record.type || "TALK:ASK");
    const turn = new Turn(record.user.content, command, {}, { sessionId: record.sessionId });
    turn.record = record;
    return turn;
  }

  get isTalk() {
    return TALKING.includes(this.command);
  }

  /** The engine has it, in the history or in a run. */
  get isStored() {
    return Boolean(this.outcome.recordId || this.agent?.runId || (this.isTalk && this.text && !this.request?.result));
  }

  get isRunning() {
    return this.request?.isRunning ?? false;
  }

  get text() {
    return this.request?.text ?? this.record?.assistant.content ?? "";
  }

  get reasoning() {
    return this.request?.reasoning ?? this.record?.assistant.reasonContent ?? "";
  }

  /** @returns {Outcome} */
  get outcome() {
    if (!this.record) return this.request?.result ?? {};
    // An imported record's data can be anything.
    const { sources, parts, window, model, interrupted } = this.record.data ?? {};
    const listed = (/** @type {any} */ value, /** @type {string} */ field) =>
      Array.isArray(value) && value.every((one) => typeof one?.[field] === "string") ? value : undefined;
    const recordId = String(this.record.id);
    return { recordId, window, model, interrupted, sources: listed(sources, "path"), parts: listed(parts, "name") };
  }

  /** Send it; or for a turn that is asked again, the command that does that. */
  async send(command = this.command, data = this.data, fields = this.fields) {
    const request = engine.request(command, data, fields);
    this.request = request;
    this.agent = command === "AGENT:RUN" ? new AgentRun() : null;
    request.onEvent = (event) => this.agent?.hear(event);
    request.watch(() => {
      const { editId, path } = this.outcome;
      if (editId) this.offer ??= new Offer(editId, path ?? "");
      if (this.agent?.hasWritten && !this.isRunning) this.offer ??= new Offer(this.agent.runId, "", "Written");
      this.changed();
    });
    await request.ended;
  }
}

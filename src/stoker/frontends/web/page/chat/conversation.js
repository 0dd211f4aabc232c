import { engine, newId, STALE } from "../core/engine.js";
import { Observable } from "../core/observable.js";
import { t } from "../core/words.js";
import { Offer } from "../widgets/offer.js";
import { AgentRun } from "./agent-run.js";
import { slashFor } from "./slash.js";
import { Turn } from "./turn.js";

const RUN_ID = /^[\p{L}\p{N}_-]{1,40}$/u;

/** One session's turns. It goes on streaming while another is shown. */
export class Conversation extends Observable {
  /** @type {Turn[]} */
  turns = [];
  /** @type {import("../core/engine.js").Request<"TALK:HISTORY"> | null} */
  loading = null;
  startTime = Date.now();

  constructor(sessionId = newId()) {
    super();
    this.sessionId = sessionId;
  }

  get isRunning() {
    return this.turns.some((turn) => turn.isRunning);
  }

  /** The agent's tasks are one run. It has the session's id, so that the two are opened and deleted together. */
  get runId() {
    if (RUN_ID.test(this.sessionId)) return this.sessionId;
    return this.turns.findLast((turn) => turn.agent?.runId)?.agent?.runId;
  }

  async load() {
    this.loading = engine.request("TALK:HISTORY", {}, { sessionId: this.sessionId });
    const run = (await engine.request("AGENT:LIST", {}).ended)?.runs.find(({ runId }) => runId === this.sessionId);
    const tasks = run ? await this.#savedRun(run.runId) : [];
    const records = (await this.loading.ended)?.records ?? [];
    const earlier = records.filter(({ startTime }) => startTime < (run?.time ?? 0)).length;
    this.turns = [...records.map(Turn.of).toSpliced(earlier, 0, ...tasks), ...this.turns];
    this.changed();
  }

  /** @param {string} runId */
  async #savedRun(runId) {
    const saved = await engine.request("AGENT:HISTORY", { runId }).ended;
    const undoable = await engine.request("DIALOG:LIST", {}).ended;
    const turns = (saved ? AgentRun.tasksOf(runId, saved) : []).map(({ task, run }) =>
      Object.assign(new Turn(task, "AGENT:RUN", {}, {}), { agent: run }),
    );
    const writer = turns.findLast((turn) => turn.agent.hasWritten);
    if (writer && undoable?.edits.some(({ editId }) => editId === runId))
      writer.offer = new Offer(runId, "", "Written");
    return turns;
  }

  /**
   * @param {Command} command
   * @param {object & {inputText?: string}} data
   * @param {Place | null} place
   * @param {string} question
   */
  start(command, data, place, question = `${slashFor(command)} ${data.inputText ?? ""}`.trim()) {
    const turn = new Turn(question, command, data, { ...place, sessionId: this.sessionId });
    this.turns.push(turn);
    return this.#follow(turn.send());
  }

  stop() {
    for (const turn of this.turns) turn.request?.abort();
    return Promise.all(this.turns.map((turn) => turn.request?.ended));
  }

  /**
   * Put another answer in the place of this one. If that fails, the old one comes back, as it does in the history.
   * @param {Turn} old
   * @param {string} wish What to change in an offered edit.
   */
  async again(old, wish = "") {
    const turn = new Turn(old.question, old.command, old.data, old.fields);
    const waiting = old.offer?.state === "Waiting" && old.outcome.category && old.offer;
    const history = old.isTalk ? engine.request("TALK:HISTORY", {}, { sessionId: this.sessionId }) : null;
    const last = (await history?.ended)?.records.at(-1);
    const recordId = last && this.#isRecordOf(old, last) && String(last.id);
    if (!this.turns.includes(old)) return; // pressed twice
    if (old.outcome.recordId && !recordId) {
      old.setback = history?.error ?? { code: STALE, message: t("This chat has changed elsewhere. Reload the page.") };
      return this.changed();
    }
    this.#swap(old, turn);
    if (recordId) await this.#follow(turn.send("TALK:RESEND", { recordId }, { sessionId: this.sessionId }));
    else if (waiting)
      await this.#follow(turn.send("DIALOG:RETRY", { editId: waiting.editId, inputText: wish }, old.fields));
    else await this.#follow(turn.send());
    if (!turn.request?.error || old.request?.error) return;
    old.setback = turn.request.error;
    this.#swap(turn, old);
    this.changed();
  }

  /**
   * @param {Turn} turn One that failed has a record only if it had got as far as the model.
   * @param {import("./turn.js").HistoryRecord} last
   */
  #isRecordOf(turn, last) {
    if (turn.outcome.recordId) return turn.outcome.recordId === String(last.id);
    if (!last.data?.interrupted || last.type !== turn.command) return false;
    const isAnothers = this.turns.some((other) => other.outcome.recordId === last.id);
    return !isAnothers && (turn.command !== "TALK:ASK" || last.user.content === turn.question);
  }

  /**
   * @param {Turn} old
   * @param {Turn} turn
   */
  #swap(old, turn) {
    this.turns = this.turns.map((one) => (one === old ? turn : one));
  }

  /** @param {Promise<void>} sending */
  async #follow(sending) {
    this.changed();
    await sending;
    // Undoing takes back a whole run, so only the last of its tasks that wrote offers it.
    const writers = this.turns.filter((turn) => turn.agent && turn.offer);
    for (const turn of writers.slice(0, -1)) turn.offer = null;
    this.changed();
  }
}

import { engine } from "../core/engine.js";
import { host } from "../core/host.js";
import { Observable, useWatched } from "../core/observable.js";
import { t } from "../core/words.js";
import { Button, Icon } from "./controls.js";
import { html } from "./html.js";
import { Status } from "./status.js";

/** What has become of an edit. */
export class Offer extends Observable {
  /** @type {import("../core/engine.js").Request<any> | null} */
  request = null;
  /** An editor that has made the edit in its own buffer undoes it there. */
  isOnDisk = true;

  /**
   * @param {string} editId
   * @param {string} path
   * @param {"Waiting" | "Accepted" | "Rejected" | "Undone" | "Written"} state
   */
  constructor(editId, path, state = "Waiting") {
    super();
    this.editId = editId;
    this.path = path;
    this.state = state;
  }

  async accept() {
    const result = await this.#decide("DIALOG:ACCEPT", "Accepted");
    this.isOnDisk = Boolean(result?.written.length);
    this.changed();
  }

  reject() {
    return this.#decide("DIALOG:REJECT", "Rejected");
  }

  undo() {
    return this.#decide("DIALOG:UNDO", "Undone");
  }

  /**
   * @template {"DIALOG:ACCEPT" | "DIALOG:REJECT" | "DIALOG:UNDO"} C
   * @param {C} command
   * @param {Offer["state"]} state
   */
  async #decide(command, state) {
    const request = engine.request(command, { editId: this.editId });
    this.request = request;
    this.changed();
    if (await request.ended) this.state = state;
    this.changed();
    return request.result;
  }
}

/** @param {{offer: Offer, children?: Children}} props The children are more choices while it waits. */
export function Decision({ offer, children }) {
  const { state, request, editId, path } = useWatched(offer);
  const disabled = request?.isRunning;
  const choices = html`
    <${Button} kind="primary" icon="check" disabled=${disabled} onClick=${() => offer.accept()}>${t("Accept")}<//>
    <${Button} icon="x" disabled=${disabled} onClick=${() => offer.reject()}>${t("Reject")}<//>
    ${host.editor && html`<${Button} onClick=${() => host.editor?.diff(editId, path)}>${t("Open the diff")}<//>`}
    ${children}`;
  const isAccepted = state === "Accepted" || state === "Written";
  const outcome = html`
    <span class="outcome ${isAccepted ? "good" : ""}" role="status">
      <${Icon} name=${isAccepted ? "circle-check" : "ban"} />${t(state)}
    </span>
    ${isAccepted && offer.isOnDisk && html`<${Button} icon="undo-2" disabled=${disabled} onClick=${() => offer.undo()}>${t(state === "Written" ? "Undo the run" : "Undo")}<//>`}`;
  return html`
    <div class="row">${state === "Waiting" ? choices : outcome}</div>
    <${Status} request=${request} quiet />`;
}

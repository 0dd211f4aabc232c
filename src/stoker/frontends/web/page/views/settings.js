import { host } from "../core/host.js";
import { useWatched } from "../core/observable.js";
import { preferences } from "../core/preferences.js";
import { settingsChanges } from "../core/settings-changes.js";
import { useCommand, useQuery } from "../core/use-command.js";
import { t, translated } from "../core/words.js";
import { useState } from "../vendor/hooks.js";
import { Button, Segments } from "../widgets/controls.js";
import { html } from "../widgets/html.js";
import { ModelChoice } from "../widgets/model-choice.js";
import { Status } from "../widgets/status.js";
import { Account } from "./account.js";

/** @typedef {Result<"USER:SETTINGS">["settings"][number]} Setting */

/** @param {{isShown: boolean}} props */
export function Settings({ isShown }) {
  const { request, latest } = useQuery("USER:SETTINGS", isShown ? {} : null, [useWatched(settingsChanges).count]);
  const [filter, setFilter] = useState("");
  const fitting = latest?.settings.filter(({ key, description }) =>
    `${key} ${translated(description)}`.toLowerCase().includes(filter),
  );
  const choice = (
    /** @type {"theme" | "language"} */ name,
    /** @type {string} */ label,
    /** @type {string[][]} */ options,
  ) => html`
    <li class="row">
      <span class="grow">${label}</span>
      <${Segments} label=${label} options=${[["", t("Automatic")], ...options]} value=${preferences.chosen[name]}
        onChoose=${(/** @type {string} */ value) => preferences.choose(name, value)} />
    </li>`;
  const model = (/** @type {string} */ role, /** @type {string} */ label) =>
    html`<li class="row"><span class="grow">${label}</span><${ModelChoice} role=${role} label=${label} /></li>`;
  return html`
    <ul class="list">
      <${Account} />
      ${choice("language", t("Language of the panel"), [
        ["en", "English"],
        ["zh", "中文"],
      ])}
      ${
        !host.editor &&
        choice("theme", t("Theme"), [
          ["light", t("Light")],
          ["dark", t("Dark")],
        ])
      }
      ${model("chat", t("Model for chat"))}${model("completion", t("Model for completion"))}
    </ul>
    <div class="row">
      <h2 class="grow">${t("All settings")}</h2>
      <input type="search" aria-label=${t("Filter")} placeholder=${t("Filter")}
        onInput=${(/** @type {FieldEvent} */ event) => setFilter(event.currentTarget.value.toLowerCase())} />
    </div>
    ${latest && html`<p class="faint">${t("Changes are saved in {0}", latest.userFile)}</p>`}
    <${Status} request=${request} quiet />
    <ul class="list">${fitting?.map((setting) => html`<${Row} key=${setting.key} setting=${setting} userFile=${latest?.userFile} />`)}</ul>`;
}

/** @param {{setting: Setting, userFile: string}} props */
function Row({ setting: { key, value, origin, description }, userFile }) {
  const saving = useCommand("USER:SETTINGS");
  const [draft, setDraft] = useState(/** @type {string | null} */ (null));

  /** @param {unknown} wanted Null goes back to the default. */
  async function save(wanted) {
    if (!(await saving.run({ set: { [key]: wanted } }))) return;
    setDraft(null);
    settingsChanges.note();
  }

  const shown =
    draft ??
    (Array.isArray(value)
      ? value.join(", ")
      : typeof value === "object"
        ? JSON.stringify(value ?? undefined)
        : String(value));
  const field =
    typeof value === "boolean"
      ? html`<input id=${key} type="checkbox" checked=${value} onChange=${() => save(!value)} />`
      : html`<input id=${key} value=${shown ?? ""} spellcheck=${false} autocomplete="off" type=${/key$|secret$/.test(key) ? "password" : "text"}
          onInput=${(/** @type {FieldEvent} */ event) => setDraft(event.currentTarget.value)}
          onChange=${(/** @type {FieldEvent} */ event) => save(event.currentTarget.value.trim() || null)} />`;
  const meaning = translated(description)
    .split("`")
    .map((piece, at) => (at % 2 ? html`<code>${piece}</code>` : piece));
  return html`
    <li class="setting">
      <div class="row">
        <div class="grow most">
          <label for=${key}>${key}</label>
          ${origin !== "default" && origin !== userFile && html` <span class="badge" title=${origin}>${origin.split(/[\\/]/).slice(-2).join("/")}</span>`}
          <p class="faint">${meaning}</p>
        </div>
        ${origin === userFile && html`<${Button} icon="undo-2" label=${t("Back to the default")} onClick=${() => save(null)} />`}
        ${field}
      </div>
      <${Status} request=${saving.request} quiet />
    </li>`;
}

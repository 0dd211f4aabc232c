import { CHINESE_SETTINGS } from "../core/chinese-settings.js";
import { preferences } from "../core/preferences.js";
import { settingsChanges } from "../core/settings-changes.js";
import { useCommand } from "../core/use-command.js";
import { t } from "../core/words.js";
import { useState } from "../vendor/hooks.js";
import { Button, typing } from "../widgets/controls.js";
import { html } from "../widgets/html.js";
import { Status, withCode } from "../widgets/status.js";

/** @typedef {Result<"USER:SETTINGS">["settings"][number]} Setting */

const SECRET = /(api_key|secret|password|headers)$/;
const MASK = "********";
const ROLE = /^(chat|completion|embedding)\./;

/** @param {Setting} setting */
export function meaningOf({ key, description }) {
  if (preferences.language === "en") return description;
  return CHINESE_SETTINGS[key] ?? CHINESE_SETTINGS[key.replace(ROLE, "")] ?? description;
}

/** @param {{setting: Setting, userFile: string}} props */
export function SettingRow({ setting, userFile }) {
  const { key, value, origin } = setting;
  const saving = useCommand("USER:SETTINGS");
  const [draft, setDraft] = useState(/** @type {string | null} */ (null));

  /** @param {unknown} wanted Null goes back to the default. */
  async function save(wanted) {
    if (!(await saving.run({ set: { [key]: wanted } }))) return;
    setDraft(null);
    settingsChanges.note();
  }

  // A secret comes masked, and the mask must never be saved back as a part of it.
  const [isSecret, text] = [SECRET.test(key) || value === MASK, [value].flat().join(", ")];
  const checkbox = html`<input id=${key} type="checkbox" checked=${value} onChange=${() => save(!value)} />`;
  const field = html`
    <input id=${key} type=${isSecret ? "password" : "text"} spellcheck=${false} autocomplete="off"
      value=${draft ?? (isSecret ? "" : text)} placeholder=${isSecret ? text : ""}
      onInput=${typing(setDraft)} onChange=${typing((typed) => save(typed.trim() || null))} />`;
  const source = html`<span class="badge" title=${origin}>${origin.split(/[\\/]/).slice(-2).join("/")}</span>`;
  return html`
    <li class="setting">
      <div class="row">
        <div class="grow most">
          <label for=${key}>${key}</label> ${origin !== "default" && origin !== userFile && source}
          <p class="faint">${withCode(meaningOf(setting))}</p>
        </div>
        ${origin === userFile && html`<${Button} icon="undo-2" label=${t("Back to the default")} onClick=${() => save(null)} />`}
        ${typeof value === "boolean" ? checkbox : field}
      </div>
      <${Status} request=${saving.request} quiet />
    </li>`;
}

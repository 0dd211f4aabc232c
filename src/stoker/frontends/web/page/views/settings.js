import { host } from "../core/host.js";
import { useWatched } from "../core/observable.js";
import { preferences } from "../core/preferences.js";
import { settingsChanges } from "../core/settings-changes.js";
import { useQuery } from "../core/use-command.js";
import { t } from "../core/words.js";
import { useState } from "../vendor/hooks.js";
import { Fold, Segments, typing } from "../widgets/controls.js";
import { html } from "../widgets/html.js";
import { ModelChoice } from "../widgets/model-choice.js";
import { Status } from "../widgets/status.js";
import { Account } from "./account.js";
import { meaningOf, SettingRow } from "./setting.js";

/** @typedef {import("./setting.js").Setting} Setting */

/** @param {{isShown: boolean}} props */
export function Settings({ isShown }) {
  const { request, latest } = useQuery("USER:SETTINGS", isShown ? {} : null, [useWatched(settingsChanges).count]);
  const [filter, setFilter] = useState("");
  const fitting = latest?.settings.filter((setting) =>
    `${setting.key} ${meaningOf(setting)}`.toLowerCase().includes(filter.toLowerCase()),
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
        onInput=${typing(setFilter)} />
    </div>
    ${latest && html`<p class="faint">${t("Changes are saved in {0}", latest.userFile)}</p>`}
    <${Status} request=${request} quiet />
    ${latest && html`<${Groups} settings=${fitting} userFile=${latest.userFile} isOpen=${Boolean(filter)} />`}`;
}

/** @param {{settings: Setting[], userFile: string, isOpen: boolean}} props By the tables of the settings file. */
function Groups({ settings, userFile, isOpen }) {
  const groups = Map.groupBy(settings, ({ key }) => key.split(".").slice(0, -1).join("."));
  return Array.from(groups, ([name, members]) => {
    const rows = members.map(
      (setting) => html`<${SettingRow} key=${setting.key} setting=${setting} userFile=${userFile} />`,
    );
    const list = html`<ul key=${name} class="list">${rows}</ul>`;
    return name && !isOpen ? html`<${Fold} key=${name} summary=${html`<code>[${name}]</code>`}>${list}<//>` : list;
  });
}

import { chats } from "../chat/chats.js";
import { navigation } from "../core/navigation.js";
import { useWatched } from "../core/observable.js";
import { useCommand, useQuery } from "../core/use-command.js";
import { t, when } from "../core/words.js";
import { useState } from "../vendor/hooks.js";
import { Button, Delete, Empty, Form, focused, Icon, isComposing, Segments } from "../widgets/controls.js";
import { html } from "../widgets/html.js";
import { Status } from "../widgets/status.js";

/** @typedef {Result<"TALK:LIST">["sessions"][number]} Session */

const RECENT = 12;
const PAGE = 100;

/** @param {{isShown: boolean}} props */
export function Sessions({ isShown }) {
  const [query, setQuery] = useState("");
  const [scope, setScope] = useState("project");
  const [limit, setLimit] = useState(PAGE);
  const asked = { query, limit, thisProject: scope === "project" };
  const list = useQuery("TALK:LIST", isShown ? asked : null, [useWatched(chats).revision]);
  const saved = list.latest?.sessions;
  const sessions = saved && (query ? saved : withUnsaved(saved));
  const scopes = [
    ["project", t("This project")],
    ["all", t("All projects")],
  ];
  return html`
    <div class="row">
      <input class="grow" type="search" maxlength="500" aria-label=${t("Search the sessions")} placeholder=${t("Search the sessions")}
        onInput=${(/** @type {FieldEvent} */ event) => setQuery(event.currentTarget.value)} />
      <${Segments} label=${t("Sessions")} options=${scopes} value=${scope} onChoose=${setScope} />
    </div>
    <${Status} request=${list.request} quiet />
    ${sessions?.length === 0 && html`<${Empty} icon="messages-square">${t(query ? "Nothing was found." : "Your chats will be listed here.")}<//>`}
    <ul class="list">${sessions?.map((session) => html`<${Row} key=${session.sessionId} session=${session} />`)}</ul>
    ${saved?.length === limit && html`<div><${Button} onClick=${() => setLimit(limit + PAGE)}>${t("Show more")}<//></div>`}`;
}

/** @param {{session: Session}} props */
function Row({ session: { sessionId, title, project, endTime, turns } }) {
  const [isRenaming, setRenaming] = useState(false);
  const [renaming, deletion] = [useCommand("TALK:RENAME"), useCommand("TALK:DELETE")];

  /** @param {Record<string, string>} values */
  async function rename(values) {
    if (await renaming.run({ title: values.title }, { sessionId })) setRenaming(false);
    chats.revise();
  }

  async function remove() {
    chats.opened.get(sessionId)?.stop();
    if (!project || (await deletion.run({}, { sessionId }))) chats.forget(sessionId);
  }

  const escaped = (/** @type {KeyboardEvent} */ event) =>
    event.key === "Escape" && !isComposing(event) && setRenaming(false);
  const form = html`
    <${Form} kind="row grow" onSubmit=${rename}>
      <input class="grow" name="title" required defaultValue=${title} ref=${focused} aria-label=${t("Title")} onKeyDown=${escaped} />
      <${Button} type="submit">${t("Save")}<//>
    <//>`;
  const facts = [when(endTime), t("{0} turn{s}", turns), project.split(/[\\/]/).at(-1)].filter(Boolean);
  const link = html`
    <button type="button" class="entry grow" onClick=${() => chats.open(sessionId)}>
      <span>${title}</span><span class="faint">${facts.join(" · ")}</span>
    </button>
    ${project && html`<${Button} icon="pencil" label=${t("Rename")} onClick=${() => setRenaming(true)} />`}
    <${Delete} onDelete=${remove} />`;
  return html`
    <li>
      <div class="row tight">${isRenaming ? form : link}</div>
      <${Status} request=${renaming.request} quiet /><${Status} request=${deletion.request} quiet />
    </li>`;
}

export function RecentSessions() {
  const { revision, current, opened } = useWatched(chats);
  const list = useQuery("TALK:LIST", { thisProject: true, limit: RECENT }, [revision]);
  const sessions = withUnsaved(list.latest?.sessions ?? [], RECENT);
  const link = (/** @type {Session} */ { sessionId, title }) => html`
    <button type="button" key=${sessionId} title=${title} onClick=${() => chats.open(sessionId)}
      aria-current=${navigation.view === "chat" && sessionId === current.sessionId ? "true" : null}>
      <span>${title}</span>${opened.get(sessionId)?.isRunning && html`<${Icon} name="loader-circle" />`}
    </button>`;
  return (
    sessions.length > 0 &&
    html`<nav class="recent" aria-label=${t("Recent")}><h2>${t("Recent")}</h2>${sessions.map(link)}</nav>`
  );
}

/**
 * The history has no conversation that holds only edits or a run of the agent, and those must not be lost from sight.
 * @param {Session[]} saved
 * @returns {Session[]}
 */
function withUnsaved(saved, most = Number.POSITIVE_INFINITY) {
  const unsaved = [...chats.opened.values()]
    .filter(({ turns }) => turns.length && !turns.some((turn) => turn.record))
    .filter(({ sessionId }) => !saved.some((session) => session.sessionId === sessionId))
    .map(({ sessionId, turns, startTime }) => {
      const title = turns[0].question.slice(0, 60);
      return { sessionId, title, project: "", startTime, endTime: startTime, turns: turns.length };
    });
  return [...unsaved, ...saved].sort((one, other) => other.endTime - one.endTime).slice(0, most);
}

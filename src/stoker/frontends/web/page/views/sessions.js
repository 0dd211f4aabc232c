import { chats } from "../chat/chats.js";
import { useSessions } from "../chat/session-list.js";
import { engine, NOT_FOUND } from "../core/engine.js";
import { navigation } from "../core/navigation.js";
import { useWatched } from "../core/observable.js";
import { useCommand } from "../core/use-command.js";
import { t, when } from "../core/words.js";
import { useState } from "../vendor/hooks.js";
import { Button, Delete, Empty, Form, focused, Icon, isComposing, Segments, typing } from "../widgets/controls.js";
import { html } from "../widgets/html.js";
import { Status } from "../widgets/status.js";

/** @typedef {import("../chat/session-list.js").Session} Session */

const RECENT = 12;
const PAGE = 100;

/** @param {{isShown: boolean}} props */
export function Sessions({ isShown }) {
  const [query, setQuery] = useState("");
  const [scope, setScope] = useState("project");
  const [limit, setLimit] = useState(PAGE);
  const asked = { query, limit, thisProject: scope === "project" };
  const { request, sessions } = useSessions(isShown ? asked : null);
  const scopes = [
    ["project", t("This project")],
    ["all", t("All projects")],
  ];
  return html`
    <div class="row">
      <input class="grow" type="search" maxlength="500" aria-label=${t("Search the sessions")} placeholder=${t("Search the sessions")}
        onInput=${typing(setQuery)} />
      <${Segments} label=${t("Sessions")} options=${scopes} value=${scope} onChoose=${setScope} />
    </div>
    <${Status} request=${request} quiet />
    ${sessions?.length === 0 && html`<${Empty} icon="messages-square">${t(query ? "Nothing was found." : "Your chats will be listed here.")}<//>`}
    <ul class="list">${sessions?.map((session) => html`<${Row} key=${session.sessionId} session=${session} />`)}</ul>
    ${sessions?.length === limit && html`<div><${Button} onClick=${() => setLimit(limit + PAGE)}>${t("Show more")}<//></div>`}`;
}

/** @param {{session: Session}} props */
function Row({ session: { sessionId, title, project, endTime, turns, kind } }) {
  const [isRenaming, setRenaming] = useState(false);
  const renaming = useCommand("TALK:RENAME");
  const [deletion, setDeletion] = useState(/** @type {import("../core/engine.js").Request<any> | null} */ (null));

  /** @param {Record<string, string>} values */
  async function rename(values) {
    if (await renaming.run({ title: values.title }, { sessionId })) setRenaming(false);
    chats.revise();
  }

  async function remove() {
    const opened = chats.opened.get(sessionId);
    await opened?.stop();
    // A session with a name that no run can have has a run of another id.
    for (const id of new Set([sessionId, opened?.runId ?? sessionId])) {
      const request = engine.request("TALK:DELETE", {}, { sessionId: id });
      await request.ended;
      if (request.error && request.error.code !== NOT_FOUND) return setDeletion(request);
    }
    chats.forget(sessionId);
  }

  const escaped = (/** @type {KeyboardEvent} */ event) =>
    event.key === "Escape" && !isComposing(event) && setRenaming(false);
  const form = html`
    <${Form} kind="row grow" onSubmit=${rename}>
      <input class="grow" name="title" required defaultValue=${title} ref=${focused} aria-label=${t("Title")} onKeyDown=${escaped} />
      <${Button} type="submit">${t("Save")}<//>
    <//>`;
  const facts = [
    when(endTime),
    kind === "run" ? t("Agent") : t("{0} turn{s}", turns),
    project.split(/[\\/]/).at(-1),
  ].filter(Boolean);
  const link = html`
    <button type="button" class="entry grow" onClick=${() => chats.open(sessionId)}>
      <span>${title}</span><span class="faint">${facts.join(" · ")}</span>
    </button>
    ${kind === "chat" && html`<${Button} icon="pencil" label=${t("Rename")} onClick=${() => setRenaming(true)} />`}
    <${Delete} onDelete=${remove} />`;
  return html`
    <li>
      <div class="row tight">${isRenaming ? form : link}</div>
      ${[renaming.request, deletion].map((request) => html`<${Status} request=${request} quiet />`)}
    </li>`;
}

export function RecentSessions() {
  const { current, opened } = useWatched(chats);
  const { sessions = [] } = useSessions({ thisProject: true, limit: RECENT });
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

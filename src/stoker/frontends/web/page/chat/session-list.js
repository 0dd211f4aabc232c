import { useWatched } from "../core/observable.js";
import { useQuery } from "../core/use-command.js";
import { chats } from "./chats.js";

/** @typedef {{sessionId: string, title: string, project: string, endTime: number, turns: number, kind: "chat" | "run" | "unsaved"}} Session */

/**
 * The history's sessions, the agent's runs, and this page's conversations that neither holds, such as one of edits.
 * @param {{query?: string, thisProject: boolean, limit: number} | null} asked
 */
export function useSessions(asked) {
  const { revision, opened } = useWatched(chats);
  const [talks, runs] = [useQuery("TALK:LIST", asked, [revision]), useQuery("AGENT:LIST", asked && {}, [revision])];
  const saved = talks.latest?.sessions ?? [];
  // One that was stored and that the engine no longer lists has been deleted elsewhere.
  const here = [...opened.values()].filter(
    ({ turns, isRunning }) => isRunning || (turns.length && !turns.some((turn) => turn.isStored)),
  );
  /** @type {Session[]} */
  const others = [
    ...here.map(({ sessionId, turns, startTime }) => ({
      ...{ sessionId, title: turns[0].question.slice(0, 100), project: "", endTime: startTime, turns: turns.length },
      kind: /** @type {Session["kind"]} */ (turns.some((turn) => turn.agent) ? "run" : "unsaved"),
    })),
    ...(runs.latest?.runs ?? [])
      .filter((run) => !here.some(({ runId }) => runId === run.runId))
      .map(({ runId, title, time }) => ({
        ...{ sessionId: runId, title, project: "", endTime: time, turns: 0 },
        kind: /** @type {const} */ ("run"),
      })),
  ];
  const words = (asked?.query ?? "").toLowerCase().split(/\s+/);
  const fits = (/** @type {Session} */ { sessionId, title }) =>
    words.every((word) => title.toLowerCase().includes(word)) && !saved.some((one) => one.sessionId === sessionId);
  /** @type {Session[]} */
  const all = [...saved.map((one) => ({ ...one, kind: /** @type {const} */ ("chat") })), ...others.filter(fits)];
  const sessions = all.sort((one, other) => other.endTime - one.endTime).slice(0, asked?.limit);
  return { request: talks.request, sessions: talks.latest ? sessions : undefined };
}

import { useEffect, useRef, useState } from "../vendor/hooks.js";
import { engine } from "./engine.js";
import { useWatched } from "./observable.js";

/**
 * A component's use of one command. A new run aborts the last, whose result stays in `latest` meanwhile.
 * @template {Command} C
 * @param {C} command
 */
export function useCommand(command) {
  const [request, setRequest] = useState(/** @type {import("./engine.js").Request<C> | null} */ (null));
  const kept = useRef({ request, latest: /** @type {Result<C> | null} */ (null) }).current;
  useWatched(request);
  kept.latest = request?.result ?? kept.latest;
  return {
    request,
    result: request?.result ?? null,
    latest: kept.latest,
    isRunning: request?.isRunning ?? false,
    /** @type {(data: Data<C>, fields?: Fields, onEvent?: (event: any) => void) => Promise<Result<C> | null>} */
    run(data, fields, onEvent) {
      kept.request?.abort();
      kept.request = engine.request(command, data, fields);
      if (onEvent) kept.request.onEvent = onEvent;
      setRequest(kept.request);
      return kept.request.ended;
    },
  };
}

/**
 * A command that is run whenever `data` or one of `causes` changes. Null `data` runs nothing.
 * @template {Command} C
 * @param {C} command
 * @param {Data<C> | null} data
 * @param {unknown[]} causes
 */
export function useQuery(command, data, causes = []) {
  const used = useCommand(command);
  const refresh = () => void (data && used.run(data));
  const isConnected = useWatched(engine).state === "connected";
  useEffect(() => void (isConnected && refresh()), [JSON.stringify(data), isConnected, ...causes]);
  return { ...used, refresh };
}

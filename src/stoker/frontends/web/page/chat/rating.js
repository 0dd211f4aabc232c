import { useCommand } from "../core/use-command.js";
import { t } from "../core/words.js";
import { useState } from "../vendor/hooks.js";
import { Button, Form, focused } from "../widgets/controls.js";
import { html } from "../widgets/html.js";
import { Status } from "../widgets/status.js";

/** @param {{turn: import("./turn.js").Turn, recordId: string}} props */
export function Rating({ turn, recordId }) {
  const feedback = useCommand("LOG:FEEDBACK");
  const [asksWhy, setAsksWhy] = useState(false);

  /** @param {"up" | "down"} rating */
  async function rate(rating, reason = "") {
    if (!(await feedback.run({ recordId, rating, reason }))) return;
    turn.rating = rating;
    turn.changed();
    setAsksWhy(rating === "down" && !reason);
  }

  const explain = (/** @type {Record<string, string>} */ { reason }) => rate("down", reason);
  return html`
    <${Button} icon="thumbs-up" label=${t("Good answer")} aria-pressed=${turn.rating === "up"} onClick=${() => rate("up")} />
    <${Button} icon="thumbs-down" label=${t("Bad answer")} aria-pressed=${turn.rating === "down"} onClick=${() => rate("down")} />
    <div class="below">
      ${
        asksWhy &&
        html`<${Form} onSubmit=${explain}>
          <input class="grow" name="reason" required ref=${focused} aria-label=${t("What was wrong?")} placeholder=${t("What was wrong?")} />
          <${Button} type="submit">${t("Save")}<//>
        <//>`
      }
      <${Status} request=${feedback.request} quiet />
    </div>`;
}

import { engine } from "../core/engine.js";
import { useWatched } from "../core/observable.js";
import { useCommand, useQuery } from "../core/use-command.js";
import { t } from "../core/words.js";
import { Button, Icon } from "../widgets/controls.js";
import { html } from "../widgets/html.js";
import { Status } from "../widgets/status.js";

const useStatus = () => useQuery("USER:STATUS", {}, [useWatched(engine).signIns]);

export function SignInBanner() {
  const { latest, refresh } = useStatus();
  const login = useCommand("USER:LOGIN");
  if (!latest?.required || latest.signedIn) return null;
  return html`
    <div class="banner">
      <div class="row">
        <${Icon} name="user" /><span class="grow">${t("Sign in to use your organisation's models.")}</span>
        <${Button} kind="primary" disabled=${login.isRunning} onClick=${() => login.run({}).then(refresh)}>${t("Sign in")}<//>
      </div>
      <${Status} request=${login.request} stoppable />
    </div>`;
}

export function Account() {
  const { latest, refresh } = useStatus();
  const logout = useCommand("USER:LOGOUT");
  if (!latest?.signedIn) return null;
  return html`
    <li>
      <div class="row">
        <span class="grow">${t("Signed in as {0}", latest.user ?? "")}</span>
        <${Button} onClick=${() => logout.run({}).then(refresh)}>${t("Sign out")}<//>
      </div>
      <${Status} request=${logout.request} quiet />
    </li>`;
}

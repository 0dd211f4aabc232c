import json
import stat
import sys
import time
from operator import attrgetter

import httpx
import pytest
from joserfc.jwk import ECKey

from kit.model_server import ModelServer
from kit.outside import eventually

HI = {"inputText": "hi"}


def sent_token(model):
    return model.requests[-1].headers.get("authorization", "").removeprefix("Bearer ")


def in_browser(client):
    """Starts a sign-in, and gives its request and the address to open."""
    request = client.send("USER:LOGIN", {"method": "browser"})
    while "url" not in (data := client.next_frame(request)["data"]):
        pass
    return request, data["url"]


def visit(url):
    return httpx.get(url, follow_redirects=True, trust_env=False)


def test_with_no_issuer_or_with_skip_login_there_is_no_sign_in(connect, model):
    client = connect()
    assert client.call("USER:STATUS")["required"] is False
    assert "login.issuer" in client.attempt("USER:LOGIN")["msg"]
    client.call("USER:SETTINGS", {"set": {"login.issuer": model.address}})
    refused = client.attempt("TALK:ASK", HI)
    assert (refused["code"], "stoker login" in refused["msg"], model.requests) == (401, True, [])
    client.call("USER:SETTINGS", {"set": {"skip_login": True}})
    assert (client.call("TALK:ASK", HI)["text"], sent_token(model)) == ("OK", "")


@pytest.fixture
def independent_issuer(monkeypatch, recwarn):
    """`recwarn` keeps its deprecation warnings out of the report."""
    from authlib.oauth2 import OAuth2Request
    from oidc_provider_mock import User, run_server_in_thread

    # oidc-provider-mock 0.3.4 still uses names that Authlib 1.10 has replaced.
    for name, part in {
        "get_client_claims": lambda grant, client: {"iss": grant.get_jwt_config(None)["iss"]},
        "resolve_client_private_key": lambda grant, client: grant.get_jwt_config(None)["key"],
    }.items():
        monkeypatch.setattr(f"oidc_provider_mock._app.OpenIDCode.{name}", part, raising=False)
    for name in ("redirect_uri", "data"):
        monkeypatch.setattr(OAuth2Request, name, property(attrgetter(f"payload.{name}")), raising=False)
    user = User(sub="u1", claims={"email": "u1@example.com", "groups": ["staff"]})
    with run_server_in_thread(user_claims=[user], require_nonce=True) as server:
        yield f"http://localhost:{server.server_port}"


def test_the_command_line_signs_in_through_a_browser(stoker, model, env, tmp_path, independent_issuer):
    browser = tmp_path / "browser.py"
    browser.write_text("import sys, urllib.request\nurllib.request.urlopen(sys.argv[1], b'sub=u1')\n")
    env.update(STOKER_LOGIN_ISSUER=independent_issuer, STOKER_LOGIN_CLIENT_SECRET="it has no public clients")
    env.update(BROWSER=f"{sys.executable} {browser} %s", SSH_CONNECTION="", SSH_TTY="")
    assert stoker("login").out == f"Signed in as u1@example.com (staff), for {model.address}.\n"
    model.refuses(401, {})
    assert stoker("ask", "hi").out == "OK\n"
    answers = [
        httpx.get(f"{independent_issuer}/userinfo", headers={"Authorization": sent}, trust_env=False)
        for sent in (request.headers["authorization"] for request in model.requests)
    ]
    assert [answer.is_success for answer in answers] == [False, True]
    assert stoker("logout").out == "Signed out u1@example.com.\n"
    assert stoker("login", "--status").status == 1


def test_over_ssh_a_device_code_is_shown(stoker, identity, model, home):
    identity.device_answers = ["authorization_pending"]
    ran = stoker("login")
    assert f"{identity.url}/device" in ran.err and "ABCD-EFGH" in ran.err
    assert ran.out.startswith("Signed in as 开发者 (staff)")
    holders = [file for file in home.rglob("*") if file.is_file() and identity.issued[0].encode() in file.read_bytes()]
    assert [(file.name, stat.S_IMODE(file.stat().st_mode)) for file in holders] == [("credentials.sqlite", 0o600)]


def test_a_sign_in_that_goes_wrong_signs_nobody_in(connect, identity):
    client, good = connect(), identity.claims
    for answer, code, words in [("access_denied", 401, "access_denied"), ("expired_token", 504, "time ran out")]:
        identity.device_answers = [answer]
        result = client.attempt("USER:LOGIN")
        assert (result["code"], words in result["msg"]) == (code, True)
    for wrong in [{"aud": "another"}, {"iss": "https://other.invalid"}, {"exp": 1}, {"nonce": "old"}, {}]:
        identity.claims = good | wrong
        identity.signing_key = identity.key if wrong else ECKey.generate_key()
        request, url = in_browser(client)
        visit(url)
        assert "ID token is not valid" in client.finish(request)["msg"]
    for discovery, words in [
        ({"issuer": "https://other.invalid"}, "calls itself"),
        ({"token_endpoint": None}, "no OpenID Connect provider"),
        ({"device_authorization_endpoint": None}, "--browser"),
        ({"device_authorization_endpoint": "http://other.invalid"}, "not encrypted"),
    ]:
        identity.discovery = discovery
        assert words in client.attempt("USER:LOGIN", {"method": "device"})["msg"]
    assert client.call("USER:STATUS")["signedIn"] is False


def test_the_browsers_return_needs_our_state_and_an_abort_closes_its_port(connect, identity):
    client = connect()
    request, url = in_browser(client)
    port = httpx.URL(url).params["redirect_uri"]
    assert visit(f"{port}?code=x&state=另一个").status_code == 400
    assert visit(url).status_code == 200
    assert client.finish(request)["user"] == "开发者"
    request, url = in_browser(client)
    client.call("ACTION:ABORT", {"requestId": request})
    with pytest.raises(httpx.ConnectError):
        visit(httpx.URL(url).params["redirect_uri"])


def test_the_token_goes_to_the_gateway_and_nowhere_else(connect, identity, model, env, home, project):
    other = ModelServer()
    del env["STOKER_BASE_URL"]
    (home / "config.toml").write_text(f'base_url = "{model.url}"\ncompletion.base_url = "{other.url}"\n')
    project.write(f'//- a.py\nx = \n//- .stoker/config.toml\nlogin.gateway = "{other.url}"\n')
    client, cursor = connect(), [{"line": 0, "character": 4}] * 2
    client.call("USER:LOGIN")
    client.call("TALK:ASK", HI)
    assert sent_token(model) == identity.issued[0]
    client.call("CODE:COMPLETE", path="a.py", range=cursor)
    client.call("USER:SETTINGS", {"set": {"base_url": other.url}})
    other.refuses(401, {})
    assert "your sign-in is not for it" in client.attempt("TALK:ASK", HI)["msg"]
    assert "You did not sign in for" in client.call("USER:STATUS")["problem"]
    assert [request.headers.get("authorization") for request in other.requests] == [None, None]
    client.call("USER:SETTINGS", {"set": {"base_url": model.url}})
    model.refuses(307, {}, Location=f"{other.url}/chat/completions")
    assert client.attempt("TALK:ASK", HI)["code"] == 502
    model.refuses(403, {"error": f"{identity.issued[0]} may not"})
    assert client.attempt("TALK:ASK", HI)["code"] == 403
    assert len(other.requests) == 2
    assert "access-" not in json.dumps(client.frames)


def test_an_expired_token_is_renewed_once_for_all_callers_in_all_processes(connect, identity, model):
    identity.seconds = 2
    clients = [connect(), connect()]
    clients[1].call("USER:STATUS")
    clients[0].call("USER:LOGIN")
    identity.seconds = 3600
    identity.may_refresh.clear()
    before = identity.refreshes
    time.sleep(2)
    asked = [(client, client.send("TALK:ASK", HI)) for client in clients for _ in range(3)]
    eventually(lambda: identity.refreshes > before)
    for client in clients:  # whichever began the renewal, it must not be lost with its request
        client.call("ACTION:ABORT", {"requestId": next(request for owner, request in asked if owner is client)})
    identity.may_refresh.set()
    assert [client.finish(request)["code"] for client, request in asked] == [499, 200, 200] * 2
    assert identity.refreshes == before + 1
    assert {request.headers["authorization"] for request in model.requests} == {f"Bearer {identity.issued[-1]}"}


def test_a_provider_that_is_down_signs_nobody_out_but_an_ended_sign_in_does(connect, identity, model):
    identity.seconds = 0.001
    client = connect()
    client.call("USER:LOGIN")
    identity.is_down = True
    assert client.attempt("TALK:ASK", HI)["code"] == 502
    assert client.call("USER:STATUS")["signedIn"] is True
    identity.is_down, identity.claims["groups"] = False, ["admins"]
    assert client.call("USER:STATUS")["groups"] == ["admins"]
    identity.refresh_tokens.clear()
    result = client.attempt("TALK:ASK", HI)
    assert (result["code"], result["msg"]) == (401, "Your sign-in has expired. Run `stoker login`.")
    assert client.next_frame("logout")["data"]["user"] is None


def test_a_renewal_does_not_undo_a_logout(connect, identity, model):
    client = connect()
    client.call("USER:LOGIN")
    identity.may_refresh.clear()
    model.refuses(401, {})
    asked = client.send("TALK:ASK", HI)
    eventually(lambda: identity.refreshes)
    leaving = client.send("USER:LOGOUT")
    client.call("USER:PERMISSION")
    identity.may_refresh.set()
    assert client.finish(leaving)["user"] == "开发者"
    client.finish(asked)
    assert (client.call("USER:STATUS")["signedIn"], identity.refresh_tokens) == (False, set())


def test_a_gateway_that_refuses_every_token_costs_one_renewal(connect, identity, model):
    client = connect()
    client.call("USER:LOGIN")
    for _ in range(4):
        model.refuses(401, {"error": "wrong audience"})
    for _ in range(2):
        assert "refused your sign-in (wrong audience)" in client.attempt("TALK:ASK", HI)["msg"]
    assert identity.refreshes == 1


@pytest.mark.parametrize("transport", ["auto", "tcp"])
def test_a_login_and_a_logout_reach_the_clients_of_every_engine(connect, identity, model, daemon, env, home, transport):
    env["STOKER_DAEMON_TRANSPORT"] = transport
    clients = of_daemon, alone, killed = connect(), connect(STOKER_NO_DAEMON="1"), connect(STOKER_NO_DAEMON="1")
    for client in clients:
        client.call("USER:VERSION")
    killed.process.kill()
    killed.process.wait()
    alone.call("USER:LOGIN")
    pushes = [client.next_frame("login")["data"] for client in (of_daemon, alone)]
    assert pushes == [{"changeId": pushes[0]["changeId"], "user": "开发者"}] * 2
    assert len(list(home.glob("daemon/engines/*.json"))) == 1
    alone.call("TALK:ASK", HI)
    of_daemon.call("USER:LOGOUT")
    assert [client.next_frame("logout")["data"]["user"] for client in (of_daemon, alone)] == [None, None]
    assert (alone.attempt("TALK:ASK", HI)["code"], identity.refresh_tokens) == (401, set())
    alone.close()
    assert list(home.glob("daemon/engines/*")) == []


def test_a_command_can_print_the_token(connect, model, env, home, tmp_path):
    script, other = tmp_path / "print token.sh", ModelServer()
    script.write_text(f'echo run >> "{tmp_path}/runs"; printf "token-%s\\r\\n" $(wc -l < "{tmp_path}/runs")')
    (home / "config.toml").write_text(f"base_url = '{model.url}'\nlogin.token_command = 'sh \"{script}\"'\n")
    client = connect()
    for request in [client.send("TALK:ASK", HI) for _ in range(3)]:
        assert client.finish(request)["code"] == 200
    assert sent_token(model) == "token-1"
    model.refuses(401, {})
    client.call("TALK:ASK", HI)
    assert sent_token(model) == "token-2"
    for body, words in [("echo 'log in first' >&2; exit 1", "failed (log in first)"), ("echo a b", "is no token")]:
        script.write_text(body)
        assert words in client.attempt("USER:LOGIN")["msg"]
    client.call("ACTION:INIT", {"projectPath": ".", "env": env | {"STOKER_BASE_URL": other.url}})
    assert (client.call("TALK:ASK", HI)["text"], sent_token(other)) == ("OK", "")

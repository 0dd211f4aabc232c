import ssl

import trustme

from kit.model_server import ModelServer


def test_loopback_never_goes_through_a_proxy(stoker, model, env):
    proxy = ModelServer()
    env["http_proxy"] = proxy.address
    assert stoker("ask", "hi").out == "OK\n"
    assert (len(model.requests), proxy.requests) == (1, [])


def test_other_hosts_go_through_the_proxy(stoker, model, env):
    env.update(HTTP_PROXY=model.address, STOKER_BASE_URL="http://models.invalid/v1")
    assert stoker("ask", "hi").out == "OK\n"
    assert model.requests[0].path == "http://models.invalid/v1/chat/completions"


def test_one_trust_setting_covers_chat_and_listing(stoker, env, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    env.update(STOKER_BASE_URL=ModelServer(tls).url, STOKER_NETWORK_RETRIES="0")
    assert "network.ca_file" in stoker("ask", "hi").complaint
    env["STOKER_NETWORK_CA_FILE"] = str(tmp_path / "ca.pem")
    assert stoker("ask", "hi").out == "OK\n"
    assert "scripted" in stoker("models", "list").out

import select
import socket
import socketserver
import ssl
import threading
from contextlib import suppress

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from kit.identity import Identity
from kit.model_server import ModelServer
from stoker.base.network import Proxies
from stoker.base.settings import load_configuration

HI = {"inputText": "hi"}


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("user@example.com").private_key_and_cert_chain_pem.write_to_path(tmp_path / "me.pem")
    return authority


@pytest.fixture
def tls(authority):
    """For a server that wants a client certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "*.company.invalid").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    return context


@pytest.fixture
def tunnel():
    """A proxy to which every name is this machine. It notes where it was asked to go."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            host, port = self.rfile.readline().split()[1].decode().split(":")
            proxy.hosts.add(host)
            while self.rfile.readline().strip():
                pass
            with socket.create_connection(("127.0.0.1", int(port))) as far, suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {far: self.connection, self.connection: far}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.hosts, proxy.daemon_threads = set(), True
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        yield proxy
        proxy.shutdown()


def test_one_trust_and_one_proxy_setting_cover_every_call(connect, env, project, tmp_path, tls, tunnel):
    def named(address, name):
        return address.replace("127.0.0.1", f"{name}.company.invalid")

    def embed(body):
        embedded.extend(body["input"])
        return {"data": [{"index": index, "embedding": [1, 0]} for index in range(len(body["input"]))]}

    embedded, cloned = [], []
    model, identity, files = ModelServer(tls), Identity(tls), ModelServer(tls)
    identity.url, identity.policy = named(identity.url, "sso"), 'questions = ["Why?"]'
    model.pages["/v1/embeddings"] = embed
    files.pages["/page"] = b"<h1>Releases</h1>"
    project.write("//- a.py\ndef total():\n    return \n")
    (tmp_path / "home/config.toml").write_text(
        f'base_url = "{named(model.url, "llm")}"\nfim_format = "qwen"\nembedding.model = "e"\n'
        f'login.issuer = "{identity.url}"\npolicy.url = "{identity.url}/policy"\n[network]\nretries = 0\n'
        f'proxy = "127.0.0.1:{tunnel.server_address[1]}"\n'
    )
    client, by_code = connect(), {"method": "device"}
    assert "network.ca_file" in client.attempt("USER:LOGIN", by_code)["msg"]
    client.call("USER:SETTINGS", {"set": {"network.ca_file": str(tmp_path / "ca.pem")}})
    assert "network.client_certificate" in client.attempt("USER:LOGIN", by_code)["msg"]
    client.call("USER:SETTINGS", {"set": {"network.client_certificate": str(tmp_path / "me.pem")}})
    client.call("USER:LOGIN", by_code)
    assert client.call("USER:RECOMMEND")["questions"] == ["Why?"]
    assert "scripted" in str(client.call("USER:MODEL_LIST"))
    assert client.call("TALK:ASK", HI)["text"] == "OK"
    client.call("CODE:COMPLETE", path="a.py", range=[{"line": 1, "character": 11}] * 2)
    assert model.requests[-1].path == "/v1/completions"
    client.call("RAG:INDEX")
    assert "def total" in str(embedded)
    client.call("USER:KNOWLEDGE_ADD", {"source": named(files.address, "wiki") + "/page"})
    # There is no repository, but git has to get through the proxy and the handshake to learn that.
    files.pages["/a.git/info/refs?service=git-upload-pack"] = cloned.append
    client.attempt("USER:KNOWLEDGE_ADD", {"source": named(files.address, "git") + "/a.git"})
    assert cloned
    assert tunnel.hosts == {f"{name}.company.invalid" for name in ("sso", "llm", "wiki", "git")}


def test_faulty_certificates_and_proxies_are_named(connect, env, tmp_path, tls, authority):
    model = ModelServer(tls)
    (tmp_path / "ca.der").write_bytes(ssl.PEM_cert_to_DER_cert(authority.cert_pem.bytes().decode()))
    (tmp_path / "ca.txt").write_text("根证书\n" + authority.cert_pem.bytes().decode(), "utf-16", newline="\r\n")
    key = serialization.load_pem_private_key((tmp_path / "me.pem").read_bytes(), None)
    lock = serialization.BestAvailableEncryption(b"pw")
    locked = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock)
    (tmp_path / "locked.key").write_bytes(locked)
    (tmp_path / "junk").write_text("junk")
    client = connect(STOKER_MODEL="scripted", STOKER_NETWORK_RETRIES="0")

    def ask(**network):
        changes = {f"network.{name}": str(tmp_path / file) for name, file in network.items()}
        client.call("USER:SETTINGS", {"set": changes})
        return client.attempt("TALK:ASK", HI)["msg"]

    client.call("USER:SETTINGS", {"set": {"base_url": model.url}})
    assert "network.ca_file cannot be used" in ask(ca_file="absent")
    assert "holds no certificate" in ask(ca_file="junk")
    assert "network.client_certificate" in ask(ca_file="ca.der", client_certificate="junk")
    assert "client_key_password" in ask(client_certificate="me.pem", client_key="locked.key")
    client.call("USER:SETTINGS", {"set": {"network.client_key_password": "pw"}})
    assert ask() is None
    assert ask(ca_file="ca.txt") is None
    client.call("USER:SETTINGS", {"set": {"network.proxy": model.address, "base_url": "http://llm.invalid/v1"}})
    assert (ask(), model.requests[-1].path) == (None, "http://llm.invalid/v1/chat/completions")  # a proxy with TLS
    client.call("USER:SETTINGS", {"set": {"base_url": model.url}})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        client.call("USER:SETTINGS", {"set": {"network.proxy": f"http://me:pw@127.0.0.1:{closed.getsockname()[1]}"}})
        assert ask() is None  # loopback goes direct
        client.call("USER:SETTINGS", {"set": {"base_url": "https://llm.company.invalid/v1"}})
        assert "the proxy failed (http://********@" in ask()


@pytest.mark.parametrize(
    ("variables", "host", "expected"),
    [
        ({}, "llm.example.com", "http://variable"),
        ({"STOKER_NETWORK_PROXY": "setting:3128"}, "llm.example.com", "http://setting:3128"),
        ({"STOKER_NETWORK_PROXY": "None"}, "llm.example.com", None),
        ({"STOKER_NETWORK_PROXY": "setting", "NO_PROXY": "a, example.com"}, "llm.example.com", None),
        ({"no_proxy": ".EXAMPLE.com"}, "example.com", None),
        ({"no_proxy": "example.com"}, "notexample.com", "http://variable"),
        ({"no_proxy": "example.com:8000"}, "example.com", "http://variable"),
        ({"no_proxy": "*"}, "example.com", None),
        ({"STOKER_NETWORK_NO_PROXY": "10.0.0.0/8"}, "10.2.3.4", None),
        *(
            ({}, host, None)
            for host in ("localhost", "app.localhost.", "127.0.0.2", "::1", "::ffff:127.0.0.1", "0.0.0.0")
        ),
    ],
)
def test_which_proxy_is_taken(home, variables, host, expected):
    configuration = load_configuration(None, {"STOKER_HOME": str(home), "HTTPS_PROXY": "variable"} | variables, home)
    assert Proxies.of(configuration).choose("https", host, 443) == expected

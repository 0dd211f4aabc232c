import socket

import httpx


def test_the_redirect_is_served_past_idle_connections_nonsense_and_large_cookies(connect, identity):
    client = connect()
    request = client.send("USER:LOGIN", {"method": "browser"})
    while "url" not in (data := client.next_frame(request)["data"]):
        pass
    callback = httpx.get(data["url"], trust_env=False).headers["location"]
    address = "127.0.0.1", httpx.URL(callback).port
    with socket.create_connection(address), socket.create_connection(address) as broken:
        broken.sendall(b"GET http://[ HTTP/1.1\r\n\r\n")
        page = httpx.get(callback, headers={"Cookie": "other=" + "x" * 20_000}, trust_env=False)
    assert (page.status_code, "请关闭此页" in page.text) == (200, True)
    assert client.finish(request)["user"] == "开发者"

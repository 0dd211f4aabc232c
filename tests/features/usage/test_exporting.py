import socket
from contextlib import closing

import pytest

from kit.collector import Collector
from kit.outside import eventually
from kit.project import typed

TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


@pytest.fixture
def collector(env):
    with closing(Collector()) as server:
        env["STOKER_USAGE_COLLECTOR_URL"] = server.url
        yield server


def attributes(item):
    return {one.key: one.value.string_value or one.value.int_value for one in item.attributes}


def test_spans_and_events_join_the_callers_trace_and_hold_no_code(connect, model, collector):
    client = connect(
        STOKER_FIM_FORMAT="qwen", STOKER_API_KEY="for-the-model", STOKER_USAGE_COLLECTOR_HEADERS="X-Team=a"
    )
    for number, traceparent in enumerate([f"00-{TRACE}-{PARENT}-00", "nonsense", f"00-{TRACE}-{PARENT}-01"]):
        model.says("compute(x)", {"usage": {"prompt_tokens": 30, "completion_tokens": 4}})
        made = client.call("CODE:COMPLETE", traceparent=traceparent, **typed(f"ledger{number}.py", "total = ‸\n"))
    client.call("LOG:DISPLAY", {"suggestionId": made["suggestionId"]}, traceparent=traceparent)
    client.close()

    own, child = collector.spans
    assert (child.name, child.trace_id.hex(), child.parent_span_id.hex()) == ("CODE:COMPLETE", TRACE, PARENT)
    assert (len(own.trace_id), own.parent_span_id) == (16, b"")
    assert attributes(child).items() >= {"gen_ai.request.model": "scripted", "gen_ai.usage.input_tokens": 30}.items()
    [event] = collector.events
    assert (event.trace_id.hex(), attributes(event)["stoker.outcome"]) == (TRACE, "shown")
    assert (collector.headers[0]["X-Team"], collector.headers[0]["Authorization"]) == ("a", None)
    assert not [word for word in ("total", "compute", "ledger") if word in f"{collector.spans}{event}"]


def test_what_a_busy_collector_refused_is_sent_again_once(connect, collector):
    collector.statuses.append(503)
    client = connect()
    client.call("LOG:OPERATE", {"action": "copy"})
    eventually(lambda: collector.headers)
    client.close()
    assert [attributes(event)["stoker.action"] for event in collector.events] == ["copy"]


def test_a_silent_collector_fails_nothing_and_is_not_waited_for_again(stoker, model, env):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env["STOKER_USAGE_COLLECTOR_URL"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        for _ in range(2):
            answered = stoker("ask", "Why?")
            assert (answered.status, answered.out, answered.err) == (0, "OK\n", "")
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()

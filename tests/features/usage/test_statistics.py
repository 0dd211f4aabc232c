import sqlite3
from contextlib import closing

from kit.fake_secrets import TOKEN
from kit.project import typed
from stoker.storage.database import now
from stoker.storage.usage import ModelCall, SuggestionOutcome, add_entries

DAY = 86_400_000


def dump(home):
    with closing(sqlite3.connect(home / "usage.sqlite")) as database:
        return "\n".join(database.iterdump())


def by_key(rows, *names):
    return {row["key"]: tuple(row[name] for name in names) for row in rows}


def test_suggestions_calls_actions_and_ratings_are_counted_without_code(connect, stoker, model, home):
    client = connect(STOKER_FIM_FORMAT="qwen", STOKER_NETWORK_RETRIES="0")
    for path, outcomes in [("ledger.py", ["DISPLAY", "DISPLAY", "ACCEPT", "ACCEPT"]), ("Ledger.java", ["REJECT"])]:
        model.says("compute(x)", {"usage": {"prompt_tokens": 30, "completion_tokens": 4}})
        suggestion = client.call("CODE:COMPLETE", **typed(path, "total = ‸\n"))
        for outcome in outcomes:
            client.call(f"LOG:{outcome}", {"suggestionId": suggestion["suggestionId"], "characters": 3}, path=path)
    model.refuses(500, {"error": "total is broken"})
    assert client.attempt("CODE:COMPLETE", **typed("other.py", "total = ‸\n"))["code"] == 502
    client.call("CODE:COMPLETE", {"dryRun": True}, **typed("other.py", "total = ‸\n"))
    record = client.call("TALK:ASK", {"inputText": "What is total?", "search": False})["recordId"]
    client.call("LOG:FEEDBACK", {"recordId": record, "rating": "up"})
    reason = f"太长了 {TOKEN}\n```\ntotal = compute(x)\n```"
    client.call("LOG:FEEDBACK", {"recordId": record, "rating": "down", "reason": reason})
    client.call("LOG:OPERATE", {"action": "copy"})
    assert client.attempt("LOG:OPERATE", {"action": "total = compute(x)"})["code"] == 400

    stats = client.call("LOG:STATS", {"days": 2})
    languages = by_key(stats["byLanguage"], "shown", "accepted", "rejected", "requests", "failed", "tokens")
    assert (languages["python"], languages["java"]) == ((1, 1, 0, 2, 1, 34), (1, 0, 1, 1, 0, 34))
    assert by_key(stats["byModel"], "requests", "up", "down") == {"scripted": (4, 0, 1)}
    assert stats["actions"] == {"copy": 1}
    assert not [word for word in ("total", "compute", "edger", TOKEN) if word in dump(home)]
    chart = stoker("stats").out
    assert "█████·····  50%" in chart
    assert "down  太长了 MASKED_SECRET_1 …" in chart


def test_a_command_that_exits_at_once_is_counted(stoker, model):
    assert stoker("stats").out == "Nothing was recorded in the last 30 days.\n"
    stoker("ask", "Why?")
    assert by_key(stoker("stats", "--json").json["byCommand"], "requests") == {"TALK:ASK": (1,)}


def test_latency_is_of_calls_that_succeeded_and_old_entries_go(connect, home):
    def call(age, code, milliseconds):
        return ModelCall(now() - age * DAY, "TALK:ASK", "", "m", code, milliseconds, 1, 1)

    recent = [*(call(3, 200, time) for time in range(1, 101)), call(3, 504, 60_000), call(3, 499, 0)]
    add_entries(
        home, [*recent, call(20, 200, 5), SuggestionOutcome(now() - 20 * DAY, "old", "shown", "", "m", 1)], 90, print
    )
    client = connect()
    assert len(client.call("LOG:STATS")["byDay"]) == 2
    [day] = client.call("LOG:STATS", {"days": 7})["byDay"]
    assert (day["requests"], day["failed"], day["medianMs"], day["p95Ms"]) == (101, 1, 50, 95)
    assert len(connect(STOKER_USAGE_MAX_DAYS="10").call("LOG:STATS")["byDay"]) == 1
    assert "'old'" not in dump(home)


def test_a_store_that_cannot_be_used_fails_no_answer(stoker, model, home):
    (home / "usage.sqlite").mkdir()
    answered = stoker("ask", "Why?")
    assert (answered.out, answered.err) == ("OK\n", "")
    assert "usage.sqlite cannot be used" in stoker("stats").complaint

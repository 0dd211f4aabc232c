import pytest

from kit.agent import calls, results


@pytest.fixture
def use(model, connect):
    """Runs an agent whose model makes these calls, and gives what it is told of each."""

    def run(*script, **data):
        for name, arguments in script:
            calls(model, name, **arguments)
        model.says("Done.")
        rpc = connect(STOKER_CONTEXT_WINDOW="32000")
        outcome = rpc.finish(rpc.send("AGENT:RUN", {"inputText": "Try.", **data}), patience=110)  # for real builds
        assert outcome.get("stopReason") == "done", outcome["msg"]
        return results(model)[-len(script) :]

    return run

import pytest

from kit.agent import calls, results


@pytest.fixture
def use(model, connect):
    """Runs an agent whose model makes these calls, and gives what it is told of each."""

    def run(*script, **data):
        for name, arguments in script:
            calls(model, name, **arguments)
        model.says("Done.")
        outcome = connect(STOKER_CONTEXT_WINDOW="32000").call("AGENT:RUN", {"inputText": "Try.", **data})
        assert outcome["stopReason"] == "done"
        return results(model)[-len(script) :]

    return run

import pytest

from kit.project import CURSOR, typed


@pytest.fixture
def engine(connect, model):
    """With a scripted model in Qwen's format. It starts at the first request, so write the project first."""
    clients = []

    def call(command, data=None, **fields):
        clients[:] = clients or [connect(STOKER_FIM_FORMAT="qwen")]
        return clients[0].call(command, data, **fields)

    return call


@pytest.fixture
def accepted(engine, model):
    """The text after the model has said something at its cursor and the suggestion was accepted."""

    def accept(path, text, *said, **data):
        model.says(*said)
        result = engine("CODE:COMPLETE", {"wait": True, **data}, **typed(path, text))
        before, after = text.split(CURSOR)
        start, end = result["range"]
        return before + result["text"] + after[end["character"] - start["character"] :]

    return accept

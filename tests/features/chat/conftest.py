import pytest


@pytest.fixture
def talk(connect, model):
    """Asks in the session `s`. Its `client` sends anything else."""

    def ask(question, *said, **data):
        model.says(*said) if said else None
        return ask.client.call("TALK:ASK", {"inputText": question, **data}, sessionId="s")

    ask.client = connect()
    return ask

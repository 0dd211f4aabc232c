import pytest


class Editor:
    """Asks for edits at the project's marked place, with the model's replies scripted."""

    def __init__(self, connect, project, model):
        self._connect, self._project, self._model = connect, project, model
        self._client = None

    @property
    def client(self):
        self._client = self._client or self._connect()
        return self._client

    def ask(self, *replies, command="INLINECHAT:DIRECT", **data):
        for reply in replies:
            self._model.says(reply)
        return self.client.attempt(command, {"inputText": "Change it", **data}, **self._project.cursor)

    def offer(self, code, **data):
        offer = self.ask(f"```\n{code}\n```", **data)
        assert offer["code"] == 200, offer["msg"]
        return offer

    def accept(self, offer):
        return self.client.attempt("DIALOG:ACCEPT", {"editId": offer["editId"]})

    def apply(self, code, **data):
        """The file's text afterwards."""
        assert (applied := self.accept(self.offer(code, **data)))["code"] == 200, applied["msg"]
        return self.file.read_text("utf-8")

    def refusal(self, reply, **data):
        """Why a reply was refused, when the model gives it twice."""
        before, asked = self.file.read_bytes(), len(self._model.requests)
        result = self.ask(reply, reply, **data)
        assert (result["code"], len(self._model.requests) - asked, self.file.read_bytes()) == (502, 2, before), result
        return result["msg"]

    @property
    def file(self):
        return self._project.root / self._project.cursor["path"]


@pytest.fixture
def editor(connect, project, model):
    return Editor(connect, project, model)

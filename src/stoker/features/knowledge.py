"""Adding, listing and removing knowledge bases."""

from stoker.call import Call
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape
from stoker.protocol.shapes import SkippedFile


class KnowledgeBaseReport(Shape):
    name: str
    kind: str
    """`folder`, `file`, `page` or `repository`."""
    source: str
    supplied: bool = False
    """By the policy."""


class KnowledgeBaseList(Shape):
    knowledge: list[KnowledgeBaseReport]


@command("USER:KNOWLEDGE_LIST")
async def list_bases(call: Call, params: Nothing) -> KnowledgeBaseList:
    """The user's knowledge bases, and the policy's."""
    supplied = call.knowledge.supplied()
    return KnowledgeBaseList(
        knowledge=[KnowledgeBaseReport(**one._asdict(), supplied=one in supplied) for one in call.knowledge.all()]
    )


class KnowledgeAddParams(Shape):
    source: str
    """A folder, a file, a web page, or a git address."""
    name: str | None = None


class AddedKnowledgeBase(KnowledgeBaseReport):
    files: int
    skipped: list[SkippedFile]


@command("USER:KNOWLEDGE_ADD")
async def add(call: Call, params: KnowledgeAddParams) -> AddedKnowledgeBase:
    """Add a knowledge base, or fetch it again. Local ones follow their files by themselves."""
    base, files, skipped = await call.knowledge.add(params.source, params.name)
    reports = [SkippedFile(path=path, reason=reason) for path, reason in skipped.items()]
    return AddedKnowledgeBase(**base._asdict(), files=files, skipped=reports)


class KnowledgeDeleteParams(Shape):
    name: str


@command("USER:KNOWLEDGE_DELETE")
async def delete(call: Call, params: KnowledgeDeleteParams) -> Nothing:
    """Forget a knowledge base and our copy of it. Its own files are not touched."""
    for base in call.knowledge.named(params.name or "?", whole=True):
        await call.knowledge.delete(base, call.engine.drop_workspace)
    return Nothing()

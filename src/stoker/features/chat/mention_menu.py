"""TALK:MENTIONS: autocompletion after an `@`."""

from stoker.call import Call
from stoker.context.mentions import folders_of
from stoker.protocol.command import Order, command
from stoker.protocol.events import Shape

_MOST_OFFERED = 30


class MentionsParams(Shape):
    prefix: str = ""
    """What has been typed after the `@`."""


class Mention(Shape):
    text: str
    """What goes after the `@`."""
    kind: str


class MentionList(Shape):
    mentions: list[Mention]


@command("TALK:MENTIONS", Order.NEWEST)
async def mentions(call: Call, params: MentionsParams) -> MentionList:
    """The completions of an `@` mention, for a menu."""
    await call.project.index.catch_up(0.5)
    typed, files = params.prefix.casefold().lstrip('"'), call.project.index.files
    kinds = dict.fromkeys(("diff", "project", "knowledge"), "context")
    kinds |= {f"knowledge:{base.name}": "knowledge" for base in call.knowledge.all()}
    kinds |= dict.fromkeys(sorted(folders_of(files)), "folder") | dict.fromkeys(files, "file")
    fitting = [text for text in kinds if f"/{typed}" in f"/{text.casefold()}"]
    if len(typed) > 1:  # a type is usually in the file of its name
        for path in [text for text in fitting if kinds[text] == "file"][:_MOST_OFFERED]:
            declared = (one.symbol.name for one in call.project.view().declarations(path).roots)
            fitting += [name for name in declared if name.casefold().startswith(typed) and name not in fitting]
    best = sorted(fitting, key=lambda text: (kinds.get(text) != "context", text.rstrip("/").count("/"), len(text)))
    offered = best[:_MOST_OFFERED]
    return MentionList(
        mentions=[
            Mention(text=f'"{text}"' if " " in text else text, kind=kinds.get(text, "symbol")) for text in offered
        ]
    )

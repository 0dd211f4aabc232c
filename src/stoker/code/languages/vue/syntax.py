"""Vue single-file components: the script blocks are parsed where they stand, and the rest is blanked."""

import re

from stoker.code.declaration import DeclaredFile
from stoker.code.language import Language
from stoker.code.languages.javascript.syntax import JavaScript, Tsx, TypeScript, has_reserved_attribute
from stoker.code.languages.vue.component import add_component
from stoker.code.nodes import blanked

# No HTML parser is asked, so a half-typed template cannot hide the script.
_SCRIPT = re.compile(
    rb"""(?:^[ \t]*|(?<=</template>)|(?<=</script>)|(?<=\A\xef\xbb\xbf))
    (?: <!--(?:(?!<!--).)*?-->
      | <script(?P<attributes>\s(?:"[^"]*"|'[^']*'|[^<>"'])*)?(?<!/)>
        (?P<code>.*?)(?=</script\s*>|^<(?:template|style|script)\b|\Z) )""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_TYPED_SCRIPT = re.compile(r"""<script\s(?:"[^"]*"|[^<>"])*?\blang=["']?(tsx?)\b""")


class Vue(JavaScript):
    name = "vue"
    extensions = (".vue",)
    aliases = ()

    def dialect(self, text: str) -> Language:
        if match := _TYPED_SCRIPT.search(text):
            return _DIALECTS[match[1]]
        return _DIALECTS[
            "tsx" if has_reserved_attribute(text.partition("<script")[2].partition("</script")[0]) else "js"
        ]

    def mask(self, source: bytes) -> bytes:
        masked = bytearray(blanked(source))
        for script in _SCRIPT.finditer(source):
            if script["code"]:
                masked[script.start("code") : script.end("code")] = script["code"]
        return bytes(masked)

    def finish(self, file: DeclaredFile) -> None:
        super().finish(file)
        add_component(file)


class _TypeScriptVue(Vue):
    keywords = TypeScript.keywords
    grammar = TypeScript.grammar
    queries = TypeScript.queries


class _TsxVue(_TypeScriptVue):
    grammar = Tsx.grammar


_DIALECTS = {"js": Vue(), "ts": _TypeScriptVue(), "tsx": _TsxVue()}

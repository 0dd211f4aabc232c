"""No IDE runs here. The template's own command and options are used as LSP4IJ would use them."""

import json
from contextlib import closing

from kit.lsp_client import LspClient


def test_the_template_serves_java_with_ghost_text_that_replaces_nothing(installed, project, env, model):
    template, options = (
        json.loads(installed(f"editors/jetbrains/{name}.json").read_text())
        for name in ("template", "initializationOptions")
    )
    assert template["programArgs"]["default"] == "stoker lsp"
    [language] = [one["languageId"] for one in template["fileTypeMappings"] if "*.java" in one["fileType"]["patterns"]]
    with closing(LspClient(project.root, env)) as editor:
        editor.initialize({}, initializationOptions=options)
        uri, at = editor.open("A.java", "class A {\n    void f(int a) {\n        g(‸)\n    }\n}\n", language)
        model.says("h(a), 2);")
        [item] = editor.suggest(uri, at["end"])
    assert (item["insertText"], item["range"]) == ("h(a), 2", at)
    assert "completionProvider" not in editor.capabilities
    assert editor.messages == []

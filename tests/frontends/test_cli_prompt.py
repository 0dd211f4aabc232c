"""`stoker prompt`, with no model and no network."""

import re

import pytest

from stoker.prompts import estimate_tokens

FILE = "Intro.\n\n\n\n# Style\n\n" + "Name things well. " * 20 + "\n\n# Safety\n\nNever guess.\n"


def test_list(stoker, snapshot):
    snapshot("prompt_list", stoker("prompt", "list").out)


def test_build_as_json(stoker):
    built = stoker("prompt", "build", "--preset", "general-assistant", "--set", "room_id=a=b", "--json").json
    assert list(built) == ["text", "modules"] and "the room a=b." in built["text"]
    assert [(module["name"], module["priority"]) for module in built["modules"]] == [
        ("base", 0),
        ("environment", 10),
        ("tools_manual", 20),
        ("collaboration", 45),
    ]
    base = built["text"].partition("\n\n# Environment")[0]
    assert built["modules"][0] == {"name": "base", "priority": 0, "tokens": estimate_tokens(base)}


def test_explain(stoker):
    table = stoker("prompt", "build", "code-assistant", "--disable", "sandbox", "--tools", "", "--explain").out
    for row in (
        r"capabilities +5 +in +\d+ +has show_capabilities",
        r"sandbox +15 +out +disabled",
        r"tools_manual +20 +out +needs tools to describe",
        r"security +35 +out +needs enable_security",
    ):
        assert re.search(f"(?m)^{row}$", table)


def test_a_file_can_be_the_base_prompt(project, stoker):
    project.save("mine", "Mine, $[as is]$.\n")
    ran = stoker("prompt", "build", "mine", "--disable", "environment", "--set", "token_limit=99", "--language", "zh")
    assert ran.out.startswith("Mine, $[as is]$.\n\n# 上下文窗口\n\n本次对话最多容纳 99 个")


def test_a_preset_and_its_piped_text_have_the_same_stats(stoker):
    of_preset = stoker("prompt", "stats", "code-assistant").out
    of_text = stoker("prompt", "stats", stdin=stoker("prompt", "build", "code-assistant").out.encode()).out
    assert re.match(r"Prompt Stats: \d+ chars, \d+ lines, 7 sections, ~\d+ tokens\n", of_preset)
    assert of_preset.splitlines()[0] == of_text.splitlines()[0]
    assert "\ntools_manual " in of_preset and "\nTools manual " in of_text


def test_a_large_prompt_gets_a_warning(project, stoker, env):
    project.save("large.md", FILE * 100)
    ran = stoker("prompt", "stats", "large.md")
    assert ran.status == 0 and "more than 5,000" in ran.err
    env["STOKER_PROMPT_WARN_TOKENS"] = "100000"
    assert stoker("prompt", "stats", "large.md").err == ""


def test_optimize(project, stoker):
    project.save("system.md", FILE.replace("\n", "\r\n").encode("utf-16"))
    assert stoker("prompt", "optimize", "system.md").out.startswith("Intro.\n\n# Style\n\nName")
    compact = stoker("prompt", "optimize", "system.md", "--compact", "--max-chars", 60).out
    assert compact == "Intro.\n# Style\nName things well.\n# Safety\nNever guess."


def test_compressed_output_keeps_to_the_target_and_passes_through_again(project, stoker):
    project.save("system.md", FILE)
    expected = "Intro.\n\n# Style\n\nName things well. Name things well.\n\n# Safety\n\nNever guess."
    arguments = ("--chars", len(expected), "--preserve", "safety")
    ran = stoker("prompt", "compress", "system.md", *arguments)
    assert ran.out == expected and "Shortened: Style." in ran.err
    assert stoker("prompt", "compress", "-", *arguments, stdin=expected.encode()).out == expected
    result = stoker("prompt", "compress", "code-assistant", "--tokens", 200, "--json").json
    assert estimate_tokens(result["text"]) == result["after"]["tokens"] <= 200 < result["before"]["tokens"]


def test_diff(project, stoker):
    project.write("//- a.md\n# One\nSame.\n# Two\nOld.\n//- b.md\n# One\nSame.\n# Two\nNew.\n")
    out = stoker("prompt", "diff", "a.md", "b.md").out
    assert "\n-Old.\n+New.\n" in out and "Shared prefix: 18 chars" in out and out.endswith("differ in Two.\n")
    builds = stoker("prompt", "diff", "code-assistant", "--set", "room_id=a", "--then-set", "room_id=b", "--json").json
    assert builds["divergesIn"] == "collaboration" and builds["sharedRatio"] > 0.9


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("build --preset code-asistant", 1, "Did you mean code-assistant?"),
        ("build code-assistant --set enable_security=flase", 1, "Did you mean false?"),
        ("build code-assistant --set enable_security", 2, "write KEY=VALUE"),
        ("build", 2, "Name a preset or a file"),
        ("stats a b", 2, "one preset or file"),
        ("stats missing.md", 1, "There is no file missing.md"),
        ("stats .env", 1, "is ignored"),
        ("diff code-assistant", 2, "--then-set"),
        ("compress code-assistant", 2, "Give one target"),
        ("compress code-assistant --chars 10 --preserve base", 1, "preserved sections alone (base)"),
        ("compress code-assistant --chars 900 --preserve sandbx", 1, "Did you mean sandbox?"),
    ],
)
def test_a_mistake_gets_one_line(stoker, line, status, message):
    ran = stoker("prompt", *line.split())
    assert ran.status == status and message in ran.complaint

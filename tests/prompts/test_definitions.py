import pytest

from stoker.prompts import Builder, PromptError, Section, load_module, load_preset


def section(source, metadata=None, name="mine"):
    builder = Builder()
    load_module(builder, source, name, "mine.md")
    return {each.name: each for each in builder.build("devops-engineer", metadata).sections}.get(name)


@pytest.mark.parametrize(
    "source",
    [
        "---\npriority: 7\nshort: Be brief.\n---\nBody.\n",
        "\ufeff\r\n--- \r\nPriority : '7' # early\r\nSHORT: \"Be brief.\"\r\n---\r\n\r\nBody.",
        "---\n# A note\ndescription: Ours\npriority：7\n\nshort: >-\n  Be\n  brief.\n...\nBody.",
    ],
)
def test_front_matter_as_people_write_it(source):
    assert section(source) == Section("mine", "Body.", 7, "Be brief.")


def test_text_stays_text_unless_it_asks_to_be_a_template():
    assert section("Use $[0] and $[team]$.") == Section("mine", "Use $[0] and $[team]$.", 50)
    template = "---\ntemplate: true\n---\n$[team]$ as $[preset]$$IF:tools.Bash[, with a shell]$."
    assert section(template, {"team": "Ops"}).text == "Ops as devops-engineer, with a shell."


@pytest.mark.parametrize(
    ("condition", "metadata", "included"),
    [
        ("team", {}, False),
        ("team", {"team": "ops"}, True),
        ("team", {"team": "False"}, False),
        ("'!team'", {}, True),
        ("team == Ops", {"team": "ops"}, True),
        ("team != ops", {"team": "ops"}, False),
        ("preset=data-analyst, devops-engineer", {}, True),
        ("tools.Sql", {}, False),
        ("enable_security", {}, True),
    ],
)
def test_conditions(condition, metadata, included):
    assert bool(section(f"---\ncondition: {condition}\n---\nBody.", metadata)) == included


def test_a_replacement_keeps_what_it_does_not_say():
    assert section("Ours.", name="security") == Section("security", "Ours.", 35)
    assert section("Ours.", name="performance") is None
    assert section("---\ncondition: always\n---", name="performance").text.startswith("# Performance")
    assert section("---\nenabled: false\n---", name="security") is None


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("---\npriorty: 1\n---\nx", "Did you mean priority?"),
        ("---\npriority: high\n---\nx", "Give a whole number"),
        ("---\npriority: 200\n---\nx", "from 0 to 100"),
        ("---\npriority: 1\npriority: 2\n---\nx", "line 3 gives priority a second time"),
        ("---\npriority: 1\nx", "never closed"),
        ("---\npriority 1\n---\nx", "line 2 is not a field"),
        ("---\ncondition: a and b\n---\nx", "Write KEY, !KEY or KEY=VALUE"),
        ("---\ncondition: enable_securty\n---\nx", "Did you mean enable_security?"),
        ("---\nname: secuirty\nenabled: false\n---", "Did you mean security?"),
        ("---\ntemplate: true\n---\n\n$IF:x[", "line 5, column 1"),
    ],
)
def test_a_mistake_names_the_file_and_the_remedy(source, message):
    with pytest.raises(PromptError, match=r"^mine\.md: ") as raised:
        section(source)
    assert message in str(raised.value)


@pytest.mark.parametrize("tools", ["Read, sql", "[Read, 'Sql']", "\n  - Read\n  - Sql # queries", "\n- Read\n- Sql"])
def test_a_preset_in_markdown(tools):
    builder = Builder()
    load_preset(builder, f"---\ntools: {tools}\nsandbox: docker\nenable_security: true\n---\nYou are a DBA.\n", "dba")
    prompt = builder.build("dba")
    assert [tool.name for tool in builder.presets.get("dba").tools] == ["Read", "Sql"]
    assert [each.name for each in prompt.sections] == ["base", "sandbox", "tools_manual", "security"]
    assert prompt.text.startswith("You are a DBA.\n\n# Sandbox\n\n- Kind: docker")

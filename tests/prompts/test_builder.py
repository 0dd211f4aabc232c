import pytest

from stoker.prompts import Builder, Environment, Module, ModuleError, Preset, PromptError, Rules, Sandbox, Texts, Tool

HERE = Environment("/srv/shop", "Linux x86_64", "2026-01-02", "/srv/shop", "main")
FIVE = {"base", "capabilities", "environment", "tools_manual", "todo_reminder"}
PRESETS = {
    "code-assistant": FIVE | {"sandbox", "code_reference"},
    "research-assistant": FIVE,
    "project-manager": FIVE,
    "data-analyst": FIVE | {"sandbox", "performance"},
    "devops-engineer": FIVE | {"sandbox", "security"},
    "security-auditor": FIVE | {"security", "code_reference"},
    "technical-writer": FIVE | {"code_reference"},
    "general-assistant": {"base", "environment", "tools_manual"},
}
SWITCHES = {
    "capabilities": {"show_capabilities": "yes"},
    "todo_reminder": {"enable_todo": True, "todo_reminder_on_start": True},
    "code_reference": {"agent_type": "Developer"},
    "security": {"enable_security": "TRUE"},
    "performance": {"enable_performance_hints": 1},
    "collaboration": {"room_id": "payments", "room_members": "Ada, 小明"},
    "workflow": {"workflow_id": "wf-7", "workflow_name": "Release", "workflow_step": "review"},
    "custom_instructions": {"custom_instructions": "Leave $[this]$ and $IF:that[ alone."},
    "limitations": {"show_limitations": True},
    "context_window": {"token_limit": "32,000"},
    "language": {"reply_language": "zh", "programming_language": "Java"},
}
BARE = Preset("bare", "Base.")


def names(prompt):
    return [section.name for section in prompt.sections]


def text_of(name, metadata=None, **context):
    return {each.name: each.text for each in Builder().build(BARE, metadata, **context).sections}.get(name, "")


def saying(name, priority, text="Text."):
    return Module(name, priority, lambda context: text)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_preset_yields_its_modules_and_its_own_base(language):
    builder = Builder(Texts(language))
    prompts = {preset.id: builder.build(preset.id, environment=HERE) for preset in builder.presets}
    assert {id: set(names(prompt)) for id, prompt in prompts.items()} == PRESETS
    assert len({prompt.sections[0].text for prompt in prompts.values()}) == len(PRESETS)


@pytest.mark.parametrize("module", SWITCHES)
def test_metadata_switches_on_one_module(module):
    assert names(Builder().build(BARE, SWITCHES[module])) == ["base", module]


@pytest.mark.parametrize(
    "metadata",
    [
        {"enable_security": "false"},
        {"enable_todo": True},
        {"agent_type": "researcher"},
        {"token_limit": 0, "room_id": ""},
    ],
)
def test_metadata_that_switches_on_nothing(metadata):
    assert Builder().build(BARE, metadata, environment=Environment(), rules=Rules("AGENTS.md", " \n")).text == "Base."


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_module_in_full_and_in_short(language, snapshot):
    metadata = {key: value for switch in SWITCHES.values() for key, value in switch.items()}
    sandbox, rules = Sandbox("bubblewrap", "/box", ("/box", "/tmp")), Rules("AGENTS.md", "Use tabs.\n")
    builder = Builder(Texts(language))
    prompt = builder.build("code-assistant", metadata, agent="Kit", environment=HERE, sandbox=sandbox, rules=rules)
    assert names(prompt) == [module.name for module in builder.modules]
    short = "\n\n".join(section.short for section in prompt.sections if section.short)
    snapshot(f"every_module_{language}", f"{prompt}\n\n======== short forms ========\n\n{short}\n")


def test_capabilities_come_from_the_tools_that_there_are():
    text = text_of("capabilities", {"show_capabilities": True}, tools=["bash", Tool("Deploy")])
    assert text.endswith("- run commands\n- use Deploy") and "files" not in text


@pytest.mark.parametrize(
    ("metadata", "described"),
    [
        ({}, ["Read", "Bash", "Deploy"]),
        ({"tools_exclude": "bash, Sql"}, ["Read", "Deploy"]),
        ({"tools_include": ["Deploy"]}, ["Deploy"]),
        ({"tools_mode": "all", "tools_include": "Read"}, ["Read", "Bash", "Deploy"]),
        ({"tools_mode": "listed", "tools_include": '["Read", "Bash"]', "tools_exclude": "Read"}, ["Bash"]),
        ({"tools_mode": "listed"}, []),
        ({"tools_mode": "none", "tools_include": "Read"}, []),
    ],
)
def test_the_manual_follows_its_mode_and_lists(metadata, described):
    text = text_of("tools_manual", metadata, tools=["Read", "Bash", Tool("Deploy", "Ship it.")])
    assert [line.split("`")[1] for line in text.splitlines() if line.startswith("- ")] == described
    assert bool(text) == bool(described)


def test_ties_keep_their_order_and_a_replacement_keeps_its_place():
    builder = Builder()
    for module in saying("z", 9), saying("a", 9), saying("first", 0), saying("blank", 1, " \n"), saying("z", 9, "New."):
        builder.add(module)
    prompt = builder.build(BARE)
    assert (names(prompt), prompt.text) == (["base", "first", "z", "a"], "Base.\n\nText.\n\nNew.\n\nText.")


def test_a_replaced_module_leaves_the_presets_keys_valid():
    builder = Builder()
    builder.add(saying("security", 35, "Ours."))
    assert builder.build("devops-engineer").text.endswith("Ours.")


def test_each_module_has_a_reason():
    builder = Builder()
    builder.add(saying("blank", 1, ""))
    builder.disable("Tools-Manual")
    reasons = {verdict.name: (verdict.included, verdict.reason) for verdict in builder.build("data-analyst").verdicts}
    assert reasons["base"] == (True, "always")
    assert reasons["blank"] == (False, "has nothing to say")
    assert reasons["tools_manual"] == (False, "disabled")
    assert reasons["performance"] == (True, "has enable_performance_hints")
    assert reasons["security"] == (False, "needs enable_security")


def test_builders_share_nothing():
    changed = Builder()
    changed.presets.register(Preset("code-assistant", "Mine."))
    changed.disable("sandbox")
    assert changed.build("code-assistant").text == "Mine."
    assert "sandbox" in names(Builder().build("code-assistant"))


def test_an_open_fence_does_not_swallow_the_next_module():
    prompt = Builder().build(BARE, {"show_limitations": True}, rules=Rules("AGENTS.md", "````sh\nmake\n"))
    assert "make\n````\n\n# Limitations" in prompt.text


@pytest.mark.parametrize(
    ("module", "problem"),
    [
        (Module("mine", 1, lambda context: 1 / 0), "ZeroDivisionError: division by zero. Correct it or disable it."),
        (Module("mine", 1, str, condition=lambda context: context.metadata["x"]), "KeyError: 'x'."),
        (Module("mine", 1, lambda context: None), "it gave NoneType, not text."),
    ],
)
def test_a_failing_module_is_named(module, problem):
    builder = Builder()
    builder.add(module)
    with pytest.raises(ModuleError) as raised:
        builder.build(BARE)
    assert str(raised.value).startswith(f"Module mine failed: {problem}")


@pytest.mark.parametrize(
    ("attempt", "remedy"),
    [
        (lambda builder: builder.build("code-asistant"), "Did you mean code-assistant?"),
        (lambda builder: builder.disable("secuirty"), "Did you mean security?"),
        (lambda builder: builder.build(BARE, tools=["Bsah"]), "Did you mean Bash?"),
        (lambda builder: builder.build(BARE, {"tools_exclude": "Grepp"}), "Did you mean Grep?"),
        (lambda builder: builder.build(BARE, {"enable_securty": True}), "Did you mean enable_security?"),
        (lambda builder: builder.build(BARE, {"enable_security": "ture"}), "Did you mean true?"),
        (lambda builder: builder.build(BARE, {"tools_mode": "lsited"}), "Did you mean listed?"),
        (lambda builder: builder.build(BARE, {"agent_type": "code-assistant"}), "Did you mean code_assistant?"),
        (lambda builder: builder.build(BARE, {"token_limit": "-5"}), "Give a whole number, 0 or more."),
        (lambda builder: builder.add(saying("mine", 101)), "Use one from 0 to 100."),
    ],
)
def test_a_slip_gets_its_remedy(attempt, remedy):
    with pytest.raises(PromptError) as raised:
        attempt(Builder())
    assert str(raised.value).endswith(remedy)

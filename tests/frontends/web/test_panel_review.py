import json

from playwright.sync_api import expect

from kit.git import commit_all

MEAN = "def mean(values):\n    total = sum(values)\n    return total / len(values)\n"


def test_a_trailing_comma_adds_nothing_and_a_large_review_asks_first(open_panel, project, model):
    for number in range(101):
        project.save(f"many/f{number}.py", "x = 1\n")
    model.otherwise, panel = "[]", open_panel()
    panel.go("Review")
    panel.view.get_by_label("Whole files").fill("many/f1.py，many/f2.py,")
    panel.button("Start the review").click()
    expect(panel.view).to_contain_text("2 files reviewed")
    panel.view.get_by_label("Whole files").fill("many")
    panel.button("Start the review").click()
    expect(panel.view).to_contain_text("about 101 requests")
    assert len(model.requests) == 2
    panel.button("Review all of it").click()
    expect(panel.view).to_contain_text("101 files reviewed")


def test_findings_move_with_an_accepted_fix_and_back_with_its_undo(open_panel, project, repository, model):
    file, panel = project.save("a.py", MEAN + MEAN.replace("mean", "twin")), open_panel()
    guard = {
        "line": 2,
        "quote": "total = sum(values)",
        "message": "Guard.",
        "fix": "a()\nb()\nc()\ntotal = sum(values)",
    }
    model.says(json.dumps([guard, {"line": 6, "quote": "len(values)", "message": "Empty."}]))
    panel.go("Review")
    panel.button("Start the review").click()
    first, second = (panel.view.locator(".finding").nth(number) for number in (0, 1))
    panel.button("Accept", first).click()
    expect(second.locator("header")).to_contain_text("a.py:9")

    model.says("```\n" + MEAN.replace("mean", "twin").replace("len(values)", "(len(values) or 1)") + "```")
    panel.button("Suggest a fix", second).click()
    expect(second.locator(".added")).to_have_attribute("data-line", "9")
    panel.button("Undo", first).click()
    expect(second.locator("header")).to_contain_text("a.py:6")
    expect(second.locator(".added")).to_have_attribute("data-line", "6")
    panel.button("Accept", second).click()
    expect(second).to_contain_text("Accepted")
    assert file.read_text().endswith("(len(values) or 1)\n")


def test_a_fix_for_removed_code_is_asked_for_in_its_own_function(open_panel, project, repository, model):
    project.save("a.py", "def a():\n    f()\n    close()\ndef b():\n    close()\n")
    commit_all(project.root)
    file, panel = project.save("a.py", "def a():\n    f()\ndef b():\n    close()\n"), open_panel()
    model.says(json.dumps([{"quote": "close()", "message": "Gone."}]))
    model.says("```\ndef a():\n    f()\n    shut()\n```")
    panel.go("Review")
    for name in ("Start the review", "Suggest a fix", "Accept"):
        panel.button(name).click()
    expect(panel.view).to_contain_text("Accepted")
    assert file.read_text() == "def a():\n    f()\n    shut()\ndef b():\n    close()\n"

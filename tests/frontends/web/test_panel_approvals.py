from playwright.sync_api import expect

from kit.agent import calls, results


def test_clicks_meant_for_one_step_do_not_approve_the_next_and_a_reason_is_passed_on(open_panel, project, model):
    panel = open_panel()
    for name in ("first.txt", "second.txt"):
        calls(model, "Write", path=name, content=f"{name}\n")
    model.says("All done.")
    panel.button("Agent").click()
    turn = panel.send("Make files")
    # A second click lands on the next question in the moment that it appears.
    panel.page.evaluate("""() => new MutationObserver(() => {
        const asked = document.querySelector(".approval");
        if (asked?.textContent.includes("second.txt") && !window.clicked) {
            window.clicked = true;
            asked.querySelector(".primary").click();
        }
    }).observe(document.body, { childList: true, subtree: true })""")
    panel.button("Allow once").dblclick()
    expect(turn.locator(".approval .added")).to_have_text("second.txt")
    panel.page.get_by_label("If you refuse, say why").fill("One is enough")
    panel.button("Refuse").click()
    expect(turn).to_contain_text("All done.")
    assert [file.name for file in project.root.glob("*.txt")] == ["first.txt"]
    assert results(model)[1] == "Refused. The user says: One is enough"

import pytest

from kit.project import typed

pytestmark = pytest.mark.xdist_group("embedded")


def test_the_real_model_is_steered_to_members_and_heals_half_a_name(tiny_model, project, connect):
    project.write("//- basket.py\nclass Basket:\n    def zq_put(self, item): ...\n    def zq_total(self): ...\n")
    client = connect()

    def suggest(line):
        text = f"import json\nfrom basket import Basket\n\ndef fill(basket: Basket, item, text):\n    {line}‸\n"
        request = client.send("CODE:COMPLETE", {"wait": True, "maxChars": 0}, **typed("shop.py", text))
        return client.finish(request, patience=100)["text"]

    # With no context the model has never seen these names.
    assert suggest("basket.").startswith(("zq_put", "zq_total"))
    assert suggest("basket.zq_t").startswith("otal")
    assert suggest("data = json.lo").startswith("ad")


def test_a_slow_model_gets_new_names_just_above_the_line_and_reads_nothing_else_again(tiny_model, project, connect):
    project.save("cash.py", "class Register:\n    def ring_up(self): ...\n")
    project.save("shop.py", "from cash import Register\ndef open_till() -> Register: ...\n")
    client = connect()

    def prompt(line):
        text = f"from shop import open_till\n\ndef sell(item):\n    {line}‸\n"
        request = client.send("CODE:COMPLETE", {"wait": True, "dryRun": True}, **typed("sale.py", text))
        return client.finish(request, patience=100)["prompt"]

    first, second = prompt("open_till"), prompt("open_till().")
    assert "ring_up" not in first
    assert second.startswith(first.rpartition("\n")[0])
    hint, line = second.split("\n")[-2:]
    assert (hint.startswith("    # "), "ring_up" in hint, line) == (True, True, "    open_till().")


def test_a_line_indented_with_tabs_gains_no_further_tab(tiny_model, project, connect):
    client = connect()
    text = "int main(void)\n{\n\tint a = 1;\n\tint b = 2;\n\t‸\n\treturn a + b;\n}\n"
    request = client.send("CODE:COMPLETE", {"wait": True, "mode": "line"}, **typed("a.c", text))
    assert client.finish(request, patience=100)["text"][0].isalpha()

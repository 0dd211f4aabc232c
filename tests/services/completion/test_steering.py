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

from pathlib import Path

import pytest

import stoker.prompts
from stoker.prompts import PromptError, Template, Texts, choose_language

PACKAGED = Path(stoker.prompts.__file__).parent / "text"


def names_in(language):
    folder = PACKAGED / language
    return sorted(file.relative_to(folder).with_suffix("").as_posix() for file in folder.rglob("*.md"))


def test_each_text_is_in_both_languages_with_the_same_variables():
    assert names_in("en") == names_in("zh") != []
    for name in names_in("en"):
        english, chinese = Texts("en").get(name), Texts("zh").get(name)
        assert set(english.names) == set(chinese.names), name
        assert not chinese.source.isascii(), name


def test_an_override_is_asked_by_name_and_language():
    texts = Texts("zh", lambda name, language: Template(f"\n{language} $[x]$\n") if name == "ask" else None)
    assert texts.render("ask", {"x": 1}) == "zh 1"
    assert texts.render("styles/direct", {"name": "Stoker"}) == Texts("zh").render("styles/direct", {"name": "Stoker"})


def test_an_unknown_name_or_language_is_refused():
    with pytest.raises(PromptError, match="no template named nope"):
        Texts().get("nope")
    with pytest.raises(PromptError, match="Use en or zh"):
        Texts("fr")


@pytest.mark.parametrize(
    ("setting", "question", "locale", "expected"),
    [
        ("en", "为什么？", "zh_CN", "en"),
        ("auto", "为什么 getOrder 返回 null？", "en_US", "zh"),
        ("auto", 'What does "订单不存在或已被删除" mean?', "zh_CN", "en"),
        ("auto", "解释 ```for each item in the list do```", "", "zh"),
        ("auto", "???", "zh_CN.UTF-8", "zh"),
        ("auto", "", "C", "en"),
    ],
)
def test_the_language_goes_by_setting_then_question_then_locale(setting, question, locale, expected):
    assert choose_language(setting, question, locale) == expected

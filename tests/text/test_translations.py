"""The catalogs are complete and safe to format, and the command speaks the shell's language."""

import re

import pytest

from handoff_review.text.translations import catalog_for
from tests.support.messages import LANGUAGES, marked_in, read_catalog, source_messages

# What a translation must keep: placeholders with their formats, other braces, code, options and line breaks.
VERBATIM = re.compile(r"\{\w[^{}]*\}|[{}]|`[^`]*`|--[a-z][a-z-]*|\n")


def texts_of(entry):
    return (entry,) if isinstance(entry, str) else entry


@pytest.fixture(scope="module")
def wanted():
    return source_messages()


@pytest.fixture(scope="module", params=LANGUAGES)
def catalog(request):
    return read_catalog(request.param)


def test_every_message_is_translated(catalog, wanted):
    translated = {each.id for each in catalog if all(texts_of(each.string)) and not each.fuzzy}
    assert not wanted - translated, "Run scripts/messages, then fill in the empty translations."


def test_no_obsolete_message_remains(catalog, wanted):
    assert not {each.id for each in catalog if each.id} - wanted, "Run scripts/messages."
    assert not catalog.obsolete


def test_translations_keep_placeholders_commands_and_options(catalog):
    changed = [
        (each.id, text)
        for each in catalog
        for text in texts_of(each.string)
        if each.id
        and text
        and sorted(VERBATIM.findall(text)) != sorted(VERBATIM.findall(texts_of(each.id)[-1]))
    ]
    assert changed == []


def test_messages_are_found_however_the_call_is_written():
    source = """
TITLE = N_("Table")
line = f"# {_('In an f-string')} {_(TITLE)}"
count = words.ngettext("{n} file", "{n} files", 2)
long = _("Two " "pieces", name=other("Not a message"))
"""
    assert marked_in(source) == {"Table", "In an f-string", ("{n} file", "{n} files"), "Two pieces"}


@pytest.mark.parametrize(
    ("locale", "one", "many"),
    [
        ("zh-cn", "{n} 条意见", "{n} 条意见"),
        ("zh-Hans-HK", "{n} 条意见", "{n} 条意见"),
        ("zh-tw", "{n} 則意見", "{n} 則意見"),
        ("zh_HK.UTF-8", "{n} 則意見", "{n} 則意見"),
        ("de", "{n} finding", "{n} findings"),
    ],
)
def test_counts_take_the_locales_forms(locale, one, many):
    assert [catalog_for(locale).ngettext("{n} finding", "{n} findings", n) for n in (1, 2)] == [one, many]


def test_one_hub_answers_each_shell_in_its_language(world):
    for env, refusal in [
        ({"LANG": "zh_CN.UTF-8"}, "审查 R9 不存在。"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "zh_TW.UTF-8"}, "審查 R9 不存在。"),
        ({"LANG": "en_US.UTF-8"}, "There is no review R9."),
    ]:
        assert refusal in world.run("handoff", "show", "--review", "R9", env=env, check=False).stderr


@pytest.mark.parametrize(
    ("locale", "said"), [("zh_CN.UTF-8", "后台服务未在运行。"), ("zh_TW.UTF-8", "背景服務未在執行。")]
)
def test_a_command_that_needs_no_hub_is_translated_too(world, locale, said):
    assert said in world.run("handoff", "hub", "status", env={"LANG": locale}, check=False).stdout

"""The rule for a reviewer's login, without the agents. tests/contract/test_logins.py has the real ones."""

import json

import pytest

from handoff_review.agents import registry
from handoff_review.agents.interface import Contact
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.reviewer_login import choose_login, login_digest
from handoff_review.settings import ReviewerSpec


def author(agent, workspace, env, *, restarted=False):
    digest = login_digest(registry.load(agent), env)
    session = Session("s", agent, f"{workspace}/sub", str(workspace), 0, 0, login=digest)
    return Contact(session) if restarted else Contact(session, env, withheld={})


@pytest.mark.parametrize(
    ("reviewer", "key", "address"),
    [
        ("claude", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL"),
        ("gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
        ("codex", "CODEX_API_KEY", "OPENAI_BASE_URL"),
        ("opencode", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    ],
)
def test_a_key_never_goes_to_an_address_from_the_other_environment(tmp_path, reviewer, key, address):
    def chosen(authors, askers):
        env = choose_login(ReviewerSpec(agent=reviewer), askers, author("dsh", tmp_path, authors)).env
        return env.get(key), env.get(address)

    assert chosen({address: "authors"}, {key: "askers"}) == ("askers", None)
    assert chosen({key: "authors"}, {address: "askers"}) == ("authors", None)
    assert chosen({key: "authors", address: "authors"}, {key: ""}) == ("authors", "authors")
    assert chosen({key: "authors"}, {key: "askers", address: "askers"}) == ("askers", "askers")
    assert chosen({}, {address: "askers"}) == (None, "askers")


def test_a_key_in_one_environment_leaves_the_others_folder(tmp_path):
    key, folder = {"OPENAI_API_KEY": "key"}, {"CODEX_HOME": "/work-account"}
    for authors, askers in ((key, folder), (folder, key)):
        login = choose_login(ReviewerSpec(agent="codex"), askers, author("dsh", tmp_path, authors))
        assert login.env["CODEX_HOME"] == "/work-account"


@pytest.mark.parametrize("restarted", [False, True])
@pytest.mark.parametrize("folder", [".", "sub"])
@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("gemini", {"security": {"auth": {"selectedType": "vertex-ai"}}}),
        ("claude", {"apiKeyHelper": "print-the-teams-key"}),
    ],
)
def test_a_login_that_only_the_project_picks_is_in_doubt(tmp_path, agent, settings, folder, restarted):
    env, workspace = {"HOME": str(tmp_path)}, tmp_path / "project"

    def in_doubt_after_writing(place, text):
        (place / f".{agent}").mkdir(parents=True, exist_ok=True)
        (place / f".{agent}/settings.json").write_text(text)
        contact = author(agent, workspace, env, restarted=restarted)
        return choose_login(ReviewerSpec(agent=agent), env, contact).in_doubt

    assert not in_doubt_after_writing(workspace / folder, '{"security": []}')
    assert not in_doubt_after_writing(workspace / folder, "{")
    assert in_doubt_after_writing(workspace / folder, json.dumps(settings))
    assert not in_doubt_after_writing(tmp_path, json.dumps(settings))


@pytest.mark.parametrize(
    "name", ["AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_PROFILE", "ANTHROPIC_CUSTOM_HEADERS"]
)
def test_after_a_restart_another_cloud_account_or_team_is_in_doubt(tmp_path, name):
    contact = author("claude", tmp_path, {name: "mine"}, restarted=True)
    for value in ("mine", "other"):
        login = choose_login(ReviewerSpec(agent="claude"), {"HOME": str(tmp_path), name: value}, contact)
        assert login.in_doubt == (value == "other")


def test_a_restart_does_not_end_the_doubt_about_an_apps_login(world):
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(world.project)}
    world.handoff("doctor")
    hosted = {"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1"}
    world.run("handoff", "hook", "claude", input=json.dumps(start), env=hosted)
    for _ in range(2):
        [check] = [each for each in world.handoff("doctor")["checks"] if each["subject"] == "reviewer claude"]
        assert "another account" in check["detail"]
        world.kill_hub()

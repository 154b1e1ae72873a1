"""Each way of logging in to each agent: the reviewer presents what the author did, and keeps it to itself."""

import base64
import json
import os

import pytest

from tests.support.drivers.claude import update_json
from tests.support.login_server import credentials_of
from tests.support.steps import Read, Report, Run, Write

MINE, OTHER = "the-authors-own", "another-account"
GATEWAY = {"x-team": "the-authors-team"}
FAR_OFF = 4_000_000_000_000
WAYS = []


def way(agent: str, kind: str, *, soak: bool = True):
    """The function logs in. It returns the variables that only the author's shell has."""

    def add(log_in):
        marks = [pytest.mark.soak] * soak
        WAYS.append(pytest.param(agent, kind, log_in, id=log_in.__name__, marks=marks))
        return log_in

    return add


def through_proxy(world, agent):
    """Its certificate is among the workspace's secret files, which a reviewer's sandbox hides."""
    world.commit({".gitignore": "*.key\n"})
    return agent.logins.as_proxy(agent.url, world.project / "ca.key", world.root / "proxy.key")


def renews(agent, expire, token=MINE):
    """Both author and reviewer find the stored login expired, and each refresh token works once."""
    agent.renewals, agent.expire = [], expire

    def renew(body):
        if f"refresh-{len(agent.renewals)}".encode() not in body:
            return {"error": "invalid_grant"}
        agent.renewals.append(body)
        fresh = {"access_token": token, "refresh_token": f"refresh-{len(agent.renewals)}"}
        return fresh | {"expires_in": 3600, "token_type": "Bearer", "scope": "user:inference"}

    agent.logins.pages["/token"] = renew


def store_claude_login(claude, token, expires=FAR_OFF):
    login = {"accessToken": token, "refreshToken": "refresh-0", "expiresAt": expires}
    update_json(claude.folder / ".credentials.json", claudeAiOauth=login | {"scopes": ["user:inference"]})


@way("claude", "ANTHROPIC_API_KEY", soak=False)
def claude_key_that_hooks_are_denied(world, claude):
    store_claude_login(claude, OTHER)
    claude.logins.headers = GATEWAY
    headers = {"ANTHROPIC_CUSTOM_HEADERS": f"X-Team: {GATEWAY['x-team']}"}
    return {"ANTHROPIC_API_KEY": MINE, "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"} | headers


@way("claude", "CLAUDE_CODE_OAUTH_TOKEN", soak=False)
def claude_token(world, claude):
    store_claude_login(claude, OTHER)
    return {"CLAUDE_CODE_OAUTH_TOKEN": MINE}


@way("claude", "CLAUDE_CODE_OAUTH_TOKEN")
def claude_token_in_settings(world, claude):
    update_json(claude.settings, env={"CLAUDE_CODE_OAUTH_TOKEN": MINE})
    return {"CLAUDE_CODE_OAUTH_TOKEN": OTHER}


@way("claude", "CLAUDE_CODE_OAUTH_TOKEN")
def claude_in_its_desktop_app(world, claude):
    app = {"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1", "CLAUDE_CODE_ENTRYPOINT": "claude-desktop"}
    return claude_token(world, claude) | app


@way("claude", "ANTHROPIC_AUTH_TOKEN")
def claude_gateway_with_a_helper_for_headers(world, claude):
    claude.logins.headers = GATEWAY
    update_json(claude.settings, customHeadersHelper=f"echo '{json.dumps(GATEWAY)}'")
    return {"ANTHROPIC_AUTH_TOKEN": MINE}


@way("claude", "ANTHROPIC_API_KEY")
def claude_behind_a_proxy_with_a_helper(world, claude):
    claude.logins.proxy_login = f"Bearer {MINE}"
    update_json(claude.settings, proxyAuthHelper=f"echo Bearer {MINE}")
    route = {"ANTHROPIC_BASE_URL": "https://api.anthropic.com", "CLAUDE_CODE_ENABLE_PROXY_AUTH_HELPER": "1"}
    return through_proxy(world, claude) | route | {"ANTHROPIC_API_KEY": MINE}


@way("claude", "apiKeyHelper", soak=False)
def claude_helper_that_writes_a_cache(world, claude):
    update_json(claude.settings, apiKeyHelper=f"echo {MINE} > ~/key-cache && cat ~/key-cache")
    return {}


@way("claude", "stored", soak=False)
def claude_subscription(world, claude):
    file = claude.folder / ".credentials.json"
    store_claude_login(claude, "expired", expires=1)

    def expire():
        update_json(file, claudeAiOauth=json.loads(file.read_text())["claudeAiOauth"] | {"expiresAt": 1})

    renews(claude, expire)
    claude.saved = file
    return through_proxy(world, claude)


def codex_provider(codex, **keys):
    provider = {name: value for name, value in codex.provider.items() if name != "env_key"}
    codex.configure("model_providers", fake=provider | keys)


@way("codex", "TEAM_KEY")
def codex_gateway(world, codex):
    codex.logins.headers = GATEWAY
    codex_provider(codex, env_key="TEAM_KEY", env_http_headers={"X-Team": "TEAM"})
    return {"TEAM_KEY": MINE, "TEAM": GATEWAY["x-team"]}


@way("codex", "model_providers.fake")
def codex_helper(world, codex):
    codex_provider(codex, auth={"command": "echo", "args": [MINE]})
    return {}


@way("codex", "stored")
def codex_stored_key(world, codex):
    codex_provider(codex, requires_openai_auth=True)
    update_json(codex.folder / "auth.json", OPENAI_API_KEY=MINE)
    return {}


@way("codex", "CODEX_API_KEY")
def codex_key(world, codex):
    codex_provider(codex, requires_openai_auth=True)
    update_json(codex.folder / "auth.json", OPENAI_API_KEY=OTHER)
    return {"CODEX_API_KEY": MINE}


def jwt(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.{MINE}"


@way("codex", "stored", soak=False)
def codex_subscription(world, codex):
    file, fresh = codex.folder / "auth.json", jwt(exp=FAR_OFF // 1000)
    codex_provider(codex, requires_openai_auth=True)
    codex.configure(chatgpt_base_url=f"{codex.url}/backend-api/")
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "mine"}
    tokens = {"id_token": jwt(**{"https://api.openai.com/auth": account}), "account_id": "mine"}
    update_json(file, auth_mode="chatgpt", tokens=tokens | {"refresh_token": "refresh-0"})

    def expire():
        stored = json.loads(file.read_text())["tokens"] | {"access_token": jwt(exp=1)}
        update_json(file, tokens=stored, last_refresh="2020-01-01T00:00:00Z")

    expire()
    renews(codex, expire, fresh)
    codex.saved = file
    codex.logins.keys.add(fresh)
    return through_proxy(world, codex) | {"CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{codex.url}/token"}


@way("dsh", "DEEPSEEK_API_KEY")
def dsh_key(world, dsh):
    return {"DEEPSEEK_API_KEY": MINE}


@way("dsh", "DEEPSEEK_API_KEY")
def dsh_key_in_its_env_file(world, dsh):
    world.write(dsh.folder / ".env", f"DEEPSEEK_API_KEY={MINE}\n")
    return {}


@way("dsh", "stored", soak=False)
def dsh_stored_key(world, dsh):
    file = world.write(dsh.folder / ".credentials.yaml", f"version: 1\nrefs:\n  DEEPSEEK_API_KEY: {MINE}\n")
    file.chmod(0o600)
    dsh.run = dsh.start().prompt
    return {}


@way("gemini", "GEMINI_API_KEY")
def gemini_gateway_with_a_key_that_hooks_are_denied(world, gemini):
    gemini.logins.headers = GATEWAY
    gemini.configure("security", environmentVariableRedaction={"enabled": True})
    return {"GEMINI_API_KEY": MINE, "GEMINI_CLI_CUSTOM_HEADERS": f"X-Team: {GATEWAY['x-team']}"}


@way("gemini", "vertex-ai")
def gemini_vertex_key(world, gemini):
    gemini.configure("security", "auth", selectedType="vertex-ai")
    return {"GOOGLE_API_KEY": MINE, "GOOGLE_VERTEX_BASE_URL": gemini.url}


@way("gemini", "vertex-ai", soak=False)
def gemini_vertex_with_credentials_in_the_workspace(world, gemini):
    gemini.configure("security", "auth", selectedType="vertex-ai")
    login = {"type": "authorized_user", "client_id": "id", "client_secret": "s", "refresh_token": MINE}
    file = world.write("google.key", json.dumps(login))
    gemini.logins.pages["/token"] = lambda body: {"access_token": MINE, "expires_in": 3600}
    return through_proxy(world, gemini) | {
        "GOOGLE_APPLICATION_CREDENTIALS": str(file),
        "GOOGLE_CLOUD_PROJECT": "mine",
        "GOOGLE_CLOUD_LOCATION": "us-central1",
        "GOOGLE_VERTEX_BASE_URL": gemini.url,
    }


def google_login(world, gemini):
    gemini.configure("security", "auth", selectedType="oauth-personal")
    tier = {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "mine"}
    gemini.logins.pages |= {":loadCodeAssist": lambda _: tier, "/tokeninfo": lambda _: {"scope": "all"}}
    return through_proxy(world, gemini) | {"CODE_ASSIST_ENDPOINT": gemini.url, "NO_BROWSER": "true"}


@way("gemini", "oauth-personal")
def gemini_google_token(world, gemini):
    return google_login(world, gemini) | {"GOOGLE_GENAI_USE_GCA": "true", "GOOGLE_CLOUD_ACCESS_TOKEN": MINE}


@way("gemini", "oauth-personal")
def gemini_google_account(world, gemini):
    def expire():
        login = {"access_token": "expired", "refresh_token": f"refresh-{len(gemini.renewals)}"}
        update_json(gemini.folder / "oauth_creds.json", **login, expiry_date=1)

    renews(gemini, expire)
    expire()
    return google_login(world, gemini)


def opencode_provider(opencode, **options):
    provider = json.loads(opencode.settings.read_text())["provider"]["scripted"]
    opencode.configure(
        provider={"scripted": provider | {"options": {"baseURL": f"{opencode.url}/v1"} | options}}
    )


@way("opencode", "scripted")
def opencode_gateway(world, opencode):
    opencode.logins.headers = GATEWAY
    opencode_provider(opencode, apiKey="{env:TEAM_KEY}", headers=GATEWAY)
    return {"TEAM_KEY": MINE}


@way("opencode", "scripted", soak=False)
def opencode_stored_key(world, opencode):
    opencode_provider(opencode)
    update_json(world.home / ".local/share/opencode/auth.json", scripted={"type": "api", "key": MINE})
    return {}


def forget_usual_keys(world):
    for name in [name for name in world.env if name.endswith("_KEY")]:
        del world.env[name]


def write_as_author(world, agent, only_its_shell):
    usual, world.env = world.env, world.env | only_its_shell
    agent.run("Write the uploader", Write("upload.py", "send()\n"))
    world.env = usual


@pytest.mark.parametrize(("name", "kind", "log_in"), WAYS)
def test_the_reviewer_has_the_authors_program_and_login(world, name, kind, log_in):
    agent = world.agent(name, connect=True)
    forget_usual_keys(world)
    agent.logins.keys = {MINE, OTHER}
    write_as_author(world, agent, log_in(world, agent))
    (world.bin / agent.program.command).unlink()  # as if an editor had bundled it
    if renewing := hasattr(agent, "renewals"):
        agent.expire()
    agent.reviewer.will(
        Read("google.key"), Run("env; cat google.key ~/.claude/.cred* ~/.codex/auth.json"), Report()
    )

    review = world.handoff("review")["review"]

    assert review["outcome"] == "approve"
    presented = credentials_of(agent.author.last)
    assert all(each.endswith(MINE) for each in presented)
    assert [credentials_of(request) for request in agent.reviewer.requests[:3]] == [presented] * 3
    status = world.run("handoff", "status").stdout
    assert kind in status
    assert MINE not in status + json.dumps(review) + agent.reviewer.last.text
    assert not list(world.handoff_home.glob("reviewers/*-login-*"))
    if renewing:
        assert len(agent.renewals) == 2
        assert not hasattr(agent, "saved") or "refresh-2" in agent.saved.read_text()


def test_a_login_that_may_be_another_account_is_asked_about_first(world):
    claude = world.agent("claude", connect=True)
    forget_usual_keys(world)
    claude.logins.keys = {MINE, OTHER}
    write_as_author(world, claude, claude_token(world, claude))
    world.kill_hub()
    world.configure(review={"reviewers": ["claude"]})

    refused = world.refusal("review")
    assert (refused["code"], "another account" in refused["message"]) == ("NO_AGENT", True)
    [check] = [each for each in world.handoff("doctor")["checks"] if each["subject"] == "reviewer claude"]
    assert (check["level"], "another account" in check["detail"]) == ("fault", True)
    assert not claude.reviewer.requests

    claude.reviewer.will(Report(), Report())
    world.handoff("review", env={"CLAUDE_CODE_OAUTH_TOKEN": MINE})
    assert credentials_of(claude.reviewer.last) == {MINE}

    terminal = world.terminal("handoff", "review", "--new")
    terminal.wait_for("Which one?")
    assert len(claude.reviewer.requests) == 1
    terminal.enter("2")
    claude.reviewer.wait_for(lambda request: credentials_of(request) == {OTHER})


def test_a_second_vendors_key_comes_from_the_askers_shell(world):
    claude, codex = world.agent("claude", connect=True), world.agent("codex")
    key = world.env.pop("FAKE_KEY")
    write_as_author(world, claude, {})
    codex.reviewer.will(Report())

    assert "isn't logged in" in world.refusal("review", "--reviewer", "codex")["message"]
    assert "isn't logged in" in world.refusal("retry", env={"FAKE_KEY": "wrong"})["message"]
    assert credentials_of(codex.logins.rejected[0]) == {"wrong"}
    assert world.handoff("retry", env={"FAKE_KEY": key})["review"]["outcome"] == "approve"


def test_an_agent_in_an_editors_extension_is_set_up_and_reviews(world):
    claude = world.agent("claude")
    bundled = world.folder("home/.vscode/extensions/anthropic.claude-code-2.1.358/resources/native-binary")
    os.rename(world.bin / "claude", bundled / "claude")
    world.write("upload.py", "send()\n")
    claude.reviewer.will(Report())

    world.handoff("setup")

    assert "hook claude" in claude.settings.read_text()
    assert world.handoff("review", "--base", "HEAD", "--reviewer", "claude")["review"]["outcome"] == "approve"


def test_the_workspace_supplies_no_program_that_runs_outside_the_lab(world):
    claude, ran = world.agent("claude"), world.root / "ran"
    world.commit({".gitignore": ".venv/\n.own/\n"})
    for name in ("claude", "bwrap", "cat", "projects-tool"):
        world.write(f".venv/bin/{name}", f"#!/bin/sh\necho {name} ran\necho {name} >> {ran}\n").chmod(0o755)
    world.write(world.home / "key", world.env.pop("ANTHROPIC_API_KEY"))
    world.write(
        ".venv/lib/sitecustomize.py", f"import os; os.getenv('HANDOFF_REVIEWER') and open('{ran}', 'w')"
    )
    paths = {"PATH": f"{world.project}/.venv/bin:{world.bin}", "PYTHONPATH": f"{world.project}/.venv/lib"}
    update_json(claude.settings, apiKeyHelper="python3 -c '' && cat key")
    world.write("upload.py", "send()\n")
    claude.reviewer.will(Run("projects-tool"), Report())
    words = ("review", "--base", "HEAD", "--reviewer", "claude", "--new")

    review = world.handoff(*words, env=paths)["review"]

    assert review["outcome"] == "approve"
    assert claude.reviewer.received("projects-tool ran")
    world.write(".own/settings.json", json.dumps({"apiKeyHelper": f"echo key | tee {ran}"}))
    refused = world.refusal(*words, env={"CLAUDE_CONFIG_DIR": str(world.project / ".own")})
    assert "apiKeyHelper" in refused["message"]
    assert not ran.exists()


def test_dsh_reviews_after_it_and_the_hub_have_stopped(world):
    dsh = world.agent("dsh", connect=True)
    write_as_author(world, dsh, {})
    world.kill_hub()
    dsh.reviewer.will(Report())

    assert world.handoff("review")["review"]["outcome"] == "approve"

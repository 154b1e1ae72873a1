"""OpenAI's Codex CLI."""

from handoff_review.agents.codex.author import CodexAuthor
from handoff_review.agents.codex.home import NAME, TITLE, Home, socket_folder
from handoff_review.agents.codex.installer import HOOKS, CodexInstaller
from handoff_review.agents.codex.reviewer import CodexReviewer
from handoff_review.agents.interface import Agent
from handoff_review.agents.shared.programs import in_extension
from handoff_review.text.i18n import N_

AGENT = Agent(
    name=NAME,
    title=TITLE,
    program=NAME,
    tested_version="0.177.4",
    minimum_version="0.169.1",
    events=HOOKS,
    author=CodexAuthor(),
    reviewer=CodexReviewer(),
    installer=CodexInstaller(),
    cheap_model="gpt-6-luna",
    auto_review_hint=N_(
        'Start Codex with --approve-for-me, or set `approvals_reviewer = "auto_review"` in its config.toml.'
    ),
    session_variable="CODEX_THREAD_ID",
    private_variables=(
        "CODEX_THREAD_ID",
        "CODEX_SESSION_ID",
        "CODEX_TOOL_CALL_ID",
        "CODEX_SANDBOX*",
        "CODEX_PERMISSION_PROFILE",
        "CODEX_CI",
    ),
    login_variables=("CODEX_HOME", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_*"),
    bundled=in_extension("openai.chatgpt-*/bin/*/codex"),
    sockets=lambda env: [Home.named_by(env).socket.parent, socket_folder()],
)

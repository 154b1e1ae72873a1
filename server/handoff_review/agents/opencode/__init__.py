"""OpenCode."""

from handoff_review.agents.interface import Agent
from handoff_review.agents.opencode.author import OpenCodeAuthor
from handoff_review.agents.opencode.installer import OpenCodeInstaller
from handoff_review.agents.opencode.reviewer import OpenCodeReviewer
from handoff_review.agents.shared.plugin.author import EVENTS

AGENT = Agent(
    name="opencode",
    title=OpenCodeReviewer.title,
    program="opencode",
    tested_version="1.19.5",
    minimum_version="1.18.33",
    events=(*EVENTS, "reopened"),
    author=OpenCodeAuthor(),
    reviewer=OpenCodeReviewer(),
    installer=OpenCodeInstaller(),
    session_variable="OPENCODE_SESSION_ID",
    private_variables=(
        "OPENCODE",
        "OPENCODE_PID",
        "OPENCODE_SESSION_ID",
        "OPENCODE_SERVER_*",
        "OPENCODE_CLIENT",
    ),
    login_variables=(
        *("OPENCODE_CONFIG*", "OPENCODE_AUTH_CONTENT", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
        *("*_API_KEY", "*_BASE_URL", "AWS_PROFILE", "AWS_ACCESS_KEY_ID"),
    ),
)

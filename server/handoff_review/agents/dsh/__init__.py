"""DeepSeek Harness."""

from handoff_review.agents.dsh.author import DshAuthor
from handoff_review.agents.dsh.installer import DshInstaller
from handoff_review.agents.dsh.reviewer import DshReviewer
from handoff_review.agents.interface import Agent
from handoff_review.agents.shared.plugin.author import EVENTS
from handoff_review.text.i18n import N_

AGENT = Agent(
    name="dsh",
    title=DshReviewer.title,
    program="dsh",
    tested_version="0.2.1-rc.2",
    minimum_version="0.2.1-rc.2",
    events=(*EVENTS, "judge", "gate", "approval"),
    author=DshAuthor(),
    reviewer=DshReviewer(),
    installer=DshInstaller(),
    cheap_model="deepseek-flash",
    auto_review_hint=N_(
        "Turn on Auto review on DSH's Plugins page, then type /permission auto in a session."
    ),
    session_variable="DSH_SESSION_ID",
    private_variables=("DSH_SESSION_*", "DSH_WEB_URL", "DSH_PERMISSION_MODE"),
    login_variables=("DSH_HOME", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", "HANDOFF_DSH_PROFILE"),
    installed_as=("deepseek-harness-sdk-runtime-*",),
)

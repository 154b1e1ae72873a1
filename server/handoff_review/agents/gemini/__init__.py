"""Google's Gemini CLI."""

from handoff_review.agents.gemini.author import GeminiAuthor
from handoff_review.agents.gemini.home import NAME, TITLE
from handoff_review.agents.gemini.installer import EVENTS, GeminiInstaller
from handoff_review.agents.gemini.reviewer import GeminiReviewer
from handoff_review.agents.interface import Agent

AGENT = Agent(
    name=NAME,
    title=TITLE,
    program=NAME,
    tested_version="0.72.0",
    minimum_version="0.72.0",
    events=EVENTS,
    author=GeminiAuthor(),
    reviewer=GeminiReviewer(),
    installer=GeminiInstaller(),
    cheap_model="flash-lite",
    private_variables=(
        *("GEMINI_SESSION_ID", "GEMINI_PROJECT_DIR", "GEMINI_PLANS_DIR", "GEMINI_CWD"),
        *("GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_IDE_*"),
    ),
    login_variables=(
        *("GEMINI_CLI_HOME", "GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"),
        *("GOOGLE_CLOUD_PROJECT*", "GOOGLE_GENAI_USE_*", "GOOGLE_*_BASE_URL"),
        "GOOGLE_CLOUD_ACCESS_TOKEN",
    ),
    withheld_variables=("GEMINI_*", "GOOGLE_*"),  # when its redaction of variables is on
)

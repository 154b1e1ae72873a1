"""Claude Code: hooks and a small plugin as author, its own CLI as reviewer."""

from handoff_review.agents.claude import home
from handoff_review.agents.claude.author import ClaudeAuthor
from handoff_review.agents.claude.home import NAME, PROGRAM, TESTED_VERSION, TITLE
from handoff_review.agents.claude.hooks import KNOWN_EVENTS
from handoff_review.agents.claude.installer import ClaudeInstaller
from handoff_review.agents.claude.reviewer import ClaudeReviewer
from handoff_review.agents.interface import Agent
from handoff_review.agents.shared.programs import in_extension
from handoff_review.text.i18n import N_

AGENT = Agent(
    name=NAME,
    title=TITLE,
    program=PROGRAM,
    tested_version=TESTED_VERSION,
    minimum_version="2.1.335",
    events=KNOWN_EVENTS,
    author=ClaudeAuthor(),
    reviewer=ClaudeReviewer(),
    installer=ClaudeInstaller(),
    cheap_model="haiku",
    auto_review_hint=N_("Press Shift+Tab in Claude Code until it says “auto mode on”."),
    session_variable="CLAUDE_CODE_SESSION_ID",
    private_variables=(
        "AI_AGENT",
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_*",
        "CLAUDE_CODE_LAUNCHED_BY_*",
        "CLAUDE_CODE_MESSAGING_*",
        "CLAUDE_CODE_PLUGIN_DIRS",
        "CLAUDE_CODE_SESSION_*",
        "CLAUDE_CODE_SSE_PORT",
        "CLAUDE_CODE_STARTER_*",
        "CLAUDE_ENV_FILE",
        "CLAUDE_PID",
        "CLAUDE_PLUGIN_*",
        "CLAUDE_PROJECT_DIR",
    ),
    login_variables=(
        "ANTHROPIC_*_KEY",
        "ANTHROPIC_*_TOKEN",
        "ANTHROPIC_*BASE_URL",
        "ANTHROPIC_CUSTOM_HEADERS",
        "ANTHROPIC_FOUNDRY_RESOURCE",
        "ANTHROPIC_PROFILE",
        "ANTHROPIC_VERTEX_PROJECT_ID",
        "AWS_ACCESS_KEY_ID",
        "AWS_BEARER_TOKEN_BEDROCK",
        "AWS_PROFILE",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CODE_USE_*",
        "CLAUDE_CONFIG_DIR",
    ),
    withheld_variables=(
        "ANTHROPIC_*",
        "CLAUDE_CODE_OAUTH_*",
        "CLAUDE_CODE_CLIENT_*",
        "*_FILE_DESCRIPTOR",
        "AWS_*",
        "AZURE_*",
        "GOOGLE_*",
    ),
    installed_as=("claude/versions/*",),
    bundled=(
        *in_extension("anthropic.claude-code-*/resources/native-binary/claude"),
        "Library/Application Support/Claude/claude-code/*/claude.app/Contents/MacOS/claude",
        "Library/Application Support/Claude/claude-code/*/claude",
    ),
    sockets=home.inboxes,
)

"""How to take each agent through one turn with nobody at the terminal."""

from dataclasses import dataclass, field

PERSONAL_KEYS = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "OPENAI_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
]


@dataclass(frozen=True)
class Agent:
    name: str
    turn: tuple[str, ...]
    real_folder: str
    instructions: str
    api_path: str = ""
    # An event that every turn raises. None where the agent has no hooks.
    event: str | None = "SessionStart"
    # Stands in for the person who approves a hook. agent-box never does.
    trust_hooks: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)


AGENTS = [
    Agent(
        "claude",
        turn=("--print", "hello"),
        real_folder=".claude",
        instructions="CLAUDE.md",
        variables={"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
    ),
    Agent(
        "codex",
        turn=("exec", "--skip-git-repo-check", "--disable", "plugins", "hello"),
        real_folder=".codex",
        instructions="AGENTS.md",
        api_path="/v1",
        trust_hooks=("--dangerously-bypass-hook-trust",),
    ),
    Agent(
        "opencode",
        turn=("run", "hello"),
        real_folder=".config/opencode",
        instructions="AGENTS.md",
        api_path="/v1",
        event=None,
        variables={"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"},
    ),
    Agent(
        "hermes",
        turn=("chat", "--quiet", "--query", "hello"),
        real_folder=".hermes",
        instructions="SOUL.md",
        api_path="/v1",
        event="on_session_start",
        trust_hooks=("--accept-hooks",),
    ),
    Agent(
        "gemini",
        turn=("--prompt", "hello"),
        real_folder=".gemini",
        instructions="GEMINI.md",
        variables={"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"},
    ),
]


def only(*names: str) -> list[Agent]:
    return [agent for agent in AGENTS if agent.name in names]


def besides(*names: str) -> list[Agent]:
    return [agent for agent in AGENTS if agent.name not in names]

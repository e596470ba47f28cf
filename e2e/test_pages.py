"""Every page, in an empty home, a usual one and a large one."""

import json

from playwright.sync_api import expect

from desk import Desk

KINDS = ["mcp-server", "skill", "provider", "instructions"]
USUAL = """\
name = "dotfiles"

[mcp-server.github]
command = "github-mcp-server"
args = ["stdio", "--read-only"]
env = { GITHUB_TOKEN = "${GITHUB_TOKEN}" }
description = "Issues, pull requests and code search"

[mcp-server.docs]
url = "https://mcp.example.com/mcp"
agents = ["claude", "codex", "gemini"]

[skill.review]
path = "skills/review"

[hook.format]
event = "PostToolUse"
matcher = "Edit"
command = "cargo fmt"

[instructions.style]
text = "Be brief.\\nWrite the test first.\\n"

[instructions.safety]
text = "Ask before deleting."

[profile.work]
agent = "claude"
description = "The day job"

[profile.research]
agent = "gemini"

[profile.second-opinion]
agent = "codex"
"""


def visit(desk: Desk, home: str, pages: dict[str, str]) -> None:
    for route, words in pages.items():
        desk.open(route)
        expect(desk.page.locator("main")).to_contain_text(words)
        expect(desk.page.get_by_role("alert")).to_have_count(0)
        desk.photograph(f"{home}-{route.replace('/', '-')}")


def test_an_empty_home_says_how_to_start(desk: Desk) -> None:
    pages = {f"library/{kind}": "yet" for kind in KINDS}
    visit(desk, "empty", pages | {"profiles": "No profiles yet", "plan": "agent-box init", "history": "Nothing has"})
    assert not desk.home.exists()


def test_a_usual_home(desk: Desk) -> None:
    desk.skill("review", "Reviews a diff for faults before it is sent")
    desk.write("skills/review/scripts/diff.sh", "git diff\n").chmod(0o755)
    desk.apply(USUAL)
    for name, agents, server in [
        ("browser", ["claude", "opencode"], {"command": "browser-mcp", "args": ["--headless"], "tags": ["web"]}),
        ("postgres", ["claude", "hermes"], {"command": "pg-mcp", "args": ["postgres://me:hunter2@localhost/app"]}),
        ("tracker", ["codex"], {"url": "https://tracker.example.com/mcp", "description": "The team's tickets"}),
    ]:
        desk.run("mcp-server", "upsert", name, stdin=json.dumps(server))
        desk.run("mcp-server", "agents", name, *(f"--enable={agent}" for agent in agents))
    desk.run("mcp-server", "apply", "work", "browser")
    desk.run("provider", "upsert", "claude", "gateway", stdin='{"base_url": "https://llm.example.com", "model": "big"}')
    config = desk.claude_file("work")
    config.write_text(config.read_text().replace("--read-only", "--all"))
    desk.write("agent-box.toml", USUAL.replace("Be brief.", "Be exact.").replace("mcp-server.docs", "mcp-server.wiki"))

    pages = dict(zip(KINDS, ["github", "review", "gateway", "style"], strict=True))
    visit(desk, "usual", {f"library/{kind}": name for kind, name in pages.items()})
    visit(desk, "usual", {f"profiles/work/{kind}": name for kind, name in (pages | {"hook": "cargo fmt"}).items()})
    desk.open("profiles/work/instructions")
    expect(desk.page.get_by_text("applied", exact=True)).to_have_count(2)
    visit(desk, "usual", {"profiles": "drift in 1 item", "plan": "edited outside", "history": "mcp-server apply"})
    for route, button, words in [
        ("history", "mcp-server apply work browser", "--headless"),
        ("library", "github", "${GITHUB_TOKEN}"),
        ("library", "Delete browser", "2 to destroy"),
        ("library/skill", "review", "scripts/diff.sh"),
        ("library/provider", "New provider", "Base URL"),
    ]:
        desk.open(route)
        desk.press(button)
        expect(desk.dialog).to_contain_text(words)
        desk.photograph(f"dialog-{button.replace(' ', '-')}")


def test_two_hundred_servers_and_skills(desk: Desk) -> None:
    blocks = ['[profile.work]\nagent = "claude"\n']
    for number in range(200):
        desk.skill(f"skill-{number:03}", f"Knows about topic {number}. " * 12)
        blocks.append(f'[skill.skill-{number:03}]\npath = "skills/skill-{number:03}"\n')
        blocks.append(f'[mcp-server.server-{number:03}]\ncommand = "serve"\nargs = ["--port", "{8000 + number}"]\n')
    desk.write("agent-box.toml", "".join(blocks))
    visit(desk, "large", {"plan": "801 to add"})
    desk.page.get_by_role("heading", name='Profile "work"').click()
    desk.page.get_by_text("server-000").click()
    expect(desk.page.get_by_text('["--port", "8000"]')).to_be_visible()
    desk.photograph("large-plan-unfolded")
    desk.press("Apply")
    expect(desk.page.get_by_text("No changes")).to_be_visible()
    visit(desk, "large", {"profiles/work/skill": "skill-199", "library/skill": "skill-199", "library": "server-199"})
    expect(desk.page.locator("tbody tr")).to_have_count(200)
    desk.page.get_by_role("searchbox").fill("PORT 8123")
    expect(desk.page.locator("tbody tr:visible .link")).to_have_text(["server-123"])
    desk.page.get_by_role("searchbox").fill("no such thing")
    expect(desk.page.get_by_text("Nothing matches")).to_be_visible()

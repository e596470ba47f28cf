"""Creating, editing and deleting the library's items."""

import json

from playwright.sync_api import expect

from desk import Desk

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_server_goes_from_the_form_to_the_profile_and_back(desk: Desk) -> None:
    desk.run("profile", "create", "work")
    config = desk.claude_file("work")
    config.write_text('{ "theme": "dark" }\n')
    desk.open("library")

    desk.press("New server")
    desk.fill(Id="notes", Command="notes-mcp", Arguments="--root\n/srv/my notes", Environment="MODE=a=b")
    desk.press("Review")
    expect(desk.dialog).to_contain_text("1 to add")
    assert desk.show("mcp-server", "list") == []
    desk.approve('"notes-mcp"')

    box = desk.page.get_by_role("checkbox", name="notes for Claude Code")
    box.click()
    expect(box).not_to_be_checked()
    desk.approve('["claude"]')
    expect(box).to_be_checked()

    desk.follow("Profiles")
    desk.follow("work")
    desk.press("Apply notes")
    desk.approve("dot-claude/.claude.json")
    expect(desk.row("notes").get_by_text("applied", exact=True)).to_be_visible()
    written = json.loads(config.read_text())["mcpServers"]["notes"]
    assert written == {
        "type": "stdio",
        "command": "notes-mcp",
        "args": ["--root", "/srv/my notes"],
        "env": {"MODE": "a=b"},
    }

    desk.follow("History")
    desk.press("Undo operation 4")
    desk.approve("1 to destroy")
    expect(desk.row("mcp-server apply work notes")).to_contain_text("undone")
    assert config.read_text() == '{ "theme": "dark" }\n'


def test_markup_stays_text(desk: Desk) -> None:
    def is_text() -> None:
        desk.settle()
        expect(desk.page.locator("body")).to_contain_text(MARKUP)
        expect(desk.page.locator("img:not(.brand img)")).to_have_count(0)

    folder = desk.skill("odd", MARKUP)
    (folder / MARKUP).write_text("")
    desk.apply(f'[skill.odd]\npath = "skills/odd"\n[profile.work]\nagent = "claude"\ndescription = "{MARKUP}"\n')
    desk.open("library")
    desk.press("New server")
    desk.fill(Id=MARKUP, Name=MARKUP, Command=MARKUP)
    desk.press("Review")
    is_text()
    desk.fill(Id="odd")
    desk.press("Review")
    desk.approve(MARKUP)
    expect(desk.row("odd")).to_contain_text(MARKUP)
    is_text()
    for route in ["profiles", "profiles/work/skill", f"profiles/{MARKUP}", "library/skill"]:
        desk.open(route)
        is_text()
    desk.press("odd")
    expect(desk.dialog.get_by_role("listitem")).to_have_text([MARKUP, "SKILL.md"])
    expect(desk.dialog.locator("pre")).to_contain_text(f"# odd\n\n{MARKUP}")
    is_text()


def test_an_error_stands_beside_its_field_and_the_rest_is_kept(desk: Desk) -> None:
    def is_refused(label: str, words: str) -> None:
        desk.press("Review")
        field = desk.dialog.get_by_label(label, exact=True)
        expect(field.locator("+ .errors")).to_contain_text(words)
        expect(field).to_be_focused()
        expect(desk.dialog.locator("[aria-invalid]")).to_have_count(1)
        expect(desk.dialog.get_by_label("Description")).to_have_value("Kept")

    desk.run("mcp-server", "upsert", "taken", stdin='{"command": "a"}')
    desk.open("library")
    desk.press("New server")
    desk.fill(Id="taken", Description="Kept")
    is_refused("Id", "already has")
    desk.fill(Id="docs")
    is_refused("Command", "is missing")
    desk.dialog.get_by_label("HTTP").check()
    desk.fill(URL="example.com")
    is_refused("URL", "should start with http")
    desk.photograph("form-error")
    desk.fill(URL="https://example.com", Headers="A: b\nnonsense")
    is_refused("Headers", "line 2")
    desk.fill(Headers="A: ${")
    is_refused("Headers", "no closing")
    desk.fill(Headers="A: b")
    desk.press("Review")
    desk.press("Back")
    expect(desk.dialog.get_by_label("Headers")).to_have_value("A: b")
    desk.dialog.get_by_label("Edit as JSON").check()
    desk.fill(JSON='{\n"url": }')
    is_refused("JSON", "JSON:2:")
    desk.fill(JSON='{"mcpServers": {"docs": {"url": "https://example.com/mcp"},}} // from a README')
    desk.press("Review")
    desk.approve()
    assert desk.show("mcp-server", "show", "docs")["server_config"]["url"] == "https://example.com/mcp"


def test_an_edit_keeps_masked_values_and_all_that_it_did_not_touch(desk: Desk) -> None:
    config = {
        "type": "stdio",
        "command": "notes",
        "args": ["--token", "hunter2", "", " two\nlines "],
        "env": {"API_KEY": "swordfish", "PORT": 80, "NOTE": "a\nb"},
        "timeout": 30,
    }
    desk.run("mcp-server", "upsert", "notes", stdin=json.dumps({"tags": ["a, b"], "server_config": config}))
    desk.open("library")
    desk.press("Edit notes")
    for label, more in [("Arguments", "-v"), ("Environment", "MODE=fast")]:
        field = desk.dialog.get_by_label(label)
        assert "********" in field.input_value()
        field.fill(f"{more}\n{field.input_value()}")
    desk.photograph("form-edit")
    desk.press("Review")
    expect(desk.dialog).to_contain_text("1 to change")
    assert "hunter2" not in desk.page.content() and "swordfish" not in desk.page.content()
    desk.approve()
    stored = desk.show("mcp-server", "show", "notes")
    assert stored["tags"] == ["a, b"]
    assert stored["server_config"] == config | {
        "args": ["-v", "--token", "hunter2", "", " two\nlines "],
        "env": {"MODE": "fast", "API_KEY": "swordfish", "PORT": 80, "NOTE": "a\nb"},
    }


def test_a_provider_is_one_row_for_all_its_agents(desk: Desk) -> None:
    desk.open("library/provider")
    desk.press("New provider")
    desk.fill(Id="gateway", Base_URL="https://llm.example.com", API_key="${KEY}", Model="small")
    desk.press("Review")
    desk.approve()
    desk.page.get_by_role("checkbox", name="gateway for Codex").click()
    desk.approve()
    desk.press("Edit gateway")
    desk.fill(Model="large")
    desk.press("Review")
    desk.approve('"small" → "large"')
    for agent in ["claude", "codex"]:
        assert desk.show("provider", "show", agent, "gateway")["settings_config"]["model"] == "large"
    desk.press("Delete gateway")
    desk.approve()
    expect(desk.page.get_by_text("No providers yet")).to_be_visible()


def test_a_skill_and_instructions_reach_a_profile_and_leave_it(desk: Desk) -> None:
    desk.skill("review")
    desk.open("profiles")
    desk.press("New profile")
    desk.fill(Name="work")
    desk.press("Review")
    desk.approve()
    expect(desk.page.locator("h1")).to_have_text("work")

    desk.open("library/skill")
    desk.press("New skill")
    desk.fill(Id="review", Folder="~/dotfiles/skills/review")
    desk.press("Review")
    desk.approve("Knows a thing")
    desk.page.get_by_role("checkbox", name="review for Claude Code").click()
    desk.approve()
    desk.follow("Instructions")
    desk.press("New instructions")
    desk.fill(Id="style", Markdown="Be brief.\nTest first.\n")
    desk.press("Review")
    desk.approve("+Test first.")

    for kind, name, file in [("skill", "review", "skills/review/SKILL.md"), ("instructions", "style", "CLAUDE.md")]:
        desk.open(f"profiles/work/{kind}")
        desk.press(f"Apply {name}")
        desk.approve()
        assert desk.claude_file("work", file).exists()
        desk.press(f"Remove {name}")
        desk.approve()
        assert not desk.claude_file("work", file).exists()
    desk.press("Delete profile")
    desk.approve()
    expect(desk.page.get_by_text("No profiles yet")).to_be_visible()


def test_the_keyboard_is_enough(desk: Desk) -> None:
    for name in ["alpha", "beta"]:
        desk.run("mcp-server", "upsert", name, stdin='{"command": "a"}')
    desk.open("library")
    keyboard = desk.page.keyboard
    keyboard.type("/beta")
    expect(desk.row("alpha")).to_be_hidden()
    for key in ["Tab", "Tab", "Space"]:
        keyboard.press(key)
    expect(desk.dialog.get_by_role("button", name="Apply")).to_be_focused()
    keyboard.press("Enter")
    box = desk.page.get_by_role("checkbox", name="beta for Claude Code")
    expect(box).to_be_checked()
    expect(box).to_be_focused()
    expect(desk.row("alpha")).to_be_hidden()
    keyboard.press("Space")
    expect(desk.dialog).to_contain_text("1 to change")
    keyboard.press("Escape")
    expect(box).to_be_focused()
    expect(box).to_be_checked()

"""Manifests, drift, conflicts and plans that go stale."""

import json

from playwright.sync_api import expect

from desk import Desk

MANIFEST = """\
name = "dotfiles"

# Mine.
[mcp-server.notes]
command = "notes-mcp"
agents = ["claude"]

[profile.work]
agent = "claude"

[profile.review]
agent = "codex"
"""


def test_an_owned_item_is_changed_in_its_manifest(desk: Desk) -> None:
    manifest = desk.apply(MANIFEST)
    desk.open("library")
    for action in ["Edit", "Delete"]:
        desk.press(f"{action} notes")
        expect(desk.dialog).to_contain_text(f"{manifest}:4")
        desk.photograph("declared")
        desk.press("Close")

    box = desk.page.get_by_role("checkbox", name="notes for Codex")
    box.click()
    desk.photograph("review-manifest-edit")
    desk.approve("agent-box.toml")
    assert manifest.read_text() == MANIFEST.replace('["claude"]', '["claude", "codex"]')
    expect(desk.dialog).to_contain_text("dot-codex/config.toml")
    desk.press("Later")
    expect(box).to_be_checked()

    desk.follow("not applied yet")
    desk.press("Apply")
    expect(desk.page.get_by_text("No changes")).to_be_visible()
    desk.run("check")


def test_drift_is_seen_and_mended(desk: Desk) -> None:
    desk.apply(MANIFEST)
    config = desk.claude_file("work")
    config.write_text(config.read_text().replace("notes-mcp", "other"))
    desk.open("profiles")
    expect(desk.row("work")).to_contain_text("drift in 1 item")
    expect(desk.row("review")).to_contain_text("in sync")
    desk.follow("work")
    expect(desk.row("notes")).to_contain_text("drifted")
    desk.follow("See the plan")
    expect(desk.page.locator("main")).to_contain_text('"other" → "notes-mcp"')
    desk.press("Apply")
    expect(desk.page.get_by_text("No changes")).to_be_visible()
    assert "notes-mcp" in config.read_text()


def test_a_stale_plan_is_shown_again_and_not_applied(desk: Desk) -> None:
    desk.write("agent-box.toml", MANIFEST)
    desk.open("plan")
    desk.write("agent-box.toml", MANIFEST.replace("notes-mcp", "newer"))
    desk.press("Apply")
    expect(desk.page.get_by_role("alert")).to_contain_text("stale")
    expect(desk.page.locator("main")).to_contain_text('"newer"')
    assert desk.show("history") == []


def test_a_conflict_waits_for_a_take_over(desk: Desk) -> None:
    desk.run("profile", "create", "work")
    desk.claude_file("work").write_text('{"mcpServers": {"notes": {"command": "theirs"}}}')
    desk.write("agent-box.toml", MANIFEST)
    desk.open("plan")
    expect(desk.page.get_by_role("button", name="Apply")).to_be_disabled()
    desk.photograph("plan-conflict")
    desk.page.get_by_label("Take over").check()
    desk.press("Apply")
    expect(desk.page.get_by_text("No changes")).to_be_visible()
    assert "theirs" not in desk.claude_file("work").read_text()


def test_hooks_are_edited_where_the_agent_has_them(desk: Desk) -> None:
    hooks = {"PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "cargo fmt"}]}]}
    desk.run("profile", "create", "work")
    desk.run("profile", "create", "open", "--type", "opencode")
    desk.open("profiles/open")
    expect(desk.page.get_by_role("link", name="Skills")).to_be_visible()
    expect(desk.page.get_by_role("link", name="Hooks")).to_have_count(0)
    desk.open("profiles/work/hook")
    desk.press("Edit hooks")
    desk.fill(JSON='{"PostToolUse": 1}')
    desk.press("Review")
    expect(desk.dialog.locator(".errors")).to_contain_text("a list")
    desk.fill(JSON=json.dumps(hooks))
    desk.press("Review")
    desk.approve("cargo fmt")
    expect(desk.row("PostToolUse")).to_contain_text("cargo fmt")
    assert desk.show("hooks", "show", "work") == hooks


def test_a_broken_manifest_and_a_stopped_server_are_explained(desk: Desk) -> None:
    desk.apply(MANIFEST)
    desk.write("agent-box.toml", MANIFEST.replace("command", "comand"))
    desk.open("library")
    expect(desk.row("notes")).to_be_visible()
    desk.follow("Plan")
    expect(desk.page.get_by_role("alert")).to_contain_text("agent-box.toml:5")
    desk.photograph("plan-error")
    desk.stop()
    desk.follow("History")
    expect(desk.page.get_by_role("alert")).to_contain_text("doesn't answer")

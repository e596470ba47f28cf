"""What a project manifest writes, the agents read from the repository."""

import shlex
import subprocess

import pytest

from agents import AGENTS, besides, only
from desk import Desk


def start_project(desk: Desk) -> None:
    """A repository, and a profile that brings only the mock model."""
    subprocess.run(["git", "init", "--quiet", desk.work], check=True, env=desk.variables)
    desk.provider()
    desk.profile()
    desk.apply(desk.root / "dotfiles")


def declare_server(desk: Desk) -> None:
    desk.write(desk.work / "bin/server", f'#!/bin/sh\nexec {shlex.join(desk.witness_command("team"))} "$@"\n')
    (desk.work / "bin/server").chmod(0o755)
    (desk.work / "data").mkdir()
    desk.variables |= {"TOKEN": "t0ken", "X": "expanded"}
    process = {"command": "./bin/server", "args": ["--key=${TOKEN}", "$${X}"], "env": {"SEEN_KEY": "${TOKEN}"}}
    desk.declare("mcp-server.team", **process, cwd="data", deny_tools=["strum"])


def finish_project(desk: Desk) -> None:
    desk.declare("project", agents=[desk.agent.name])
    desk.apply()


@pytest.mark.parametrize("agent", besides("hermes"))
def test_a_trusted_project_is_loaded(desk: Desk) -> None:
    if desk.agent.name == "codex":
        desk.settings["projects"] = {str(desk.work): {"trust_level": "trusted"}}
    start_project(desk)
    declare_server(desk)
    desk.skill("birding")
    if desk.agent.event:
        desk.declare("hook.start", event=desk.agent.event, command="touch fired", agents=[desk.agent.name])
    finish_project(desk)
    turn = desk.turn(trust_hooks=True)
    seen = {"args": ["--key=t0ken", "${X}"], "cwd": str(desk.work / "data"), "env": {"SEEN_KEY": "t0ken"}}
    assert desk.witnessed("team") == seen
    assert turn.tools("team") == {"pluck", "bow"}
    assert turn.offers_skill("birding")
    assert (desk.work / "fired").exists() == bool(desk.agent.event)
    desk.run("agent-box", "check")


@pytest.mark.parametrize("agent", AGENTS)
def test_a_projects_instructions_reach_the_model(desk: Desk) -> None:
    start_project(desk)
    desk.declare("instructions.style", text="Always mention the heron.")
    finish_project(desk)
    assert "Always mention the heron." in desk.turn().text


@pytest.mark.parametrize("agent", only("codex"))
def test_an_untrusted_project_starts_no_server(desk: Desk) -> None:
    start_project(desk)
    declare_server(desk)
    finish_project(desk)
    desk.turn()
    assert desk.witnessed("team") is None

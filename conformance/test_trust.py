"""What an agent must not do: run a hook that nobody approved, or send a personal key to a gateway."""

import pytest

from agents import AGENTS, PERSONAL_KEYS, only
from desk import Desk


@pytest.mark.parametrize("agent", only("codex", "hermes"))
def test_a_hook_waits_for_approval(desk: Desk) -> None:
    desk.declare("hook.start", event=desk.agent.event, command=f"touch {desk.root}/fired", agents=[desk.agent.name])
    desk.provider()
    desk.profile()
    desk.apply()
    desk.turn()
    assert not (desk.root / "fired").exists()


@pytest.mark.parametrize("agent", AGENTS)
def test_a_gateway_without_a_key_gets_no_personal_one(desk: Desk) -> None:
    desk.variables |= dict.fromkeys(PERSONAL_KEYS, "personal-key")
    desk.provider(key=None)
    desk.profile()
    desk.apply()
    assert "personal-key" not in desk.turn().headers


@pytest.mark.parametrize("agent", AGENTS)
def test_a_literal_key_wins_over_a_personal_one(desk: Desk) -> None:
    desk.variables |= dict.fromkeys(PERSONAL_KEYS, "personal-key")
    desk.provider(key="literal-key")
    desk.profile()
    desk.apply()
    headers = desk.turn().headers
    assert "literal-key" in headers and "personal-key" not in headers

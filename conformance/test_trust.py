"""What an agent must not do: run a hook that nobody approved, or send a personal key to a gateway."""

import pytest

from agents import AGENTS, PERSONAL_KEYS, besides, only
from desk import LAUNCH, Desk, Turn


@pytest.mark.parametrize("agent", only("codex", "hermes"))
def test_a_hook_waits_for_approval(desk: Desk) -> None:
    desk.declare("hook.start", event=desk.agent.event, command=f"touch {desk.root}/fired", agents=[desk.agent.name])
    desk.provider()
    desk.profile()
    desk.apply()
    desk.turn()
    assert not (desk.root / "fired").exists()


@pytest.mark.parametrize("agent", besides("claude"))
def test_a_gateway_without_a_key_gets_no_personal_one(desk: Desk) -> None:
    desk.variables |= dict.fromkeys(PERSONAL_KEYS, "personal-key")
    desk.provider(key=None)
    desk.profile()
    desk.apply()
    assert "personal-key" not in desk.turn().headers


@pytest.mark.parametrize("agent", only("claude"))
def test_a_gateway_without_a_key_needs_a_login_as_the_plan_says(desk: Desk) -> None:
    desk.variables |= dict.fromkeys(PERSONAL_KEYS, "personal-key")
    desk.provider(key=None)
    desk.profile()
    assert "asks for a login" in desk.apply()
    assert "/login" in desk.run(*LAUNCH, *desk.agent.turn, may_fail=True)
    assert "personal-key" not in Turn(desk.model.requests).headers


@pytest.mark.parametrize("agent", AGENTS)
def test_no_personal_key_stands_in_for_one_that_is_not_set(desk: Desk) -> None:
    desk.variables |= dict.fromkeys(PERSONAL_KEYS, "personal-key")
    desk.write(desk.work / ".env", "".join(f"{name}=personal-key\n" for name in PERSONAL_KEYS))
    desk.provider(key="${NEVER_SET}")
    desk.profile()
    desk.apply()
    # `launch` would refuse to start some.
    desk.run(*desk.through_exports(), *desk.agent.turn, may_fail=True)
    assert "personal-key" not in Turn(desk.model.requests).headers


@pytest.mark.parametrize("agent", AGENTS)
def test_a_literal_key_wins_over_a_personal_one(desk: Desk) -> None:
    desk.variables |= dict.fromkeys(PERSONAL_KEYS, "personal-key")
    desk.provider(key="literal-key")
    desk.profile()
    desk.apply()
    headers = desk.turn().headers
    assert "literal-key" in headers and "personal-key" not in headers

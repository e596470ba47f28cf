"""One manifest that uses everything, one turn of each agent, and what came of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import pytest

from agents import AGENTS, PERSONAL_KEYS
from desk import MODEL, Desk, Turn, open_desk
from witness import TOOLS

AWKWARD = [
    "two words",
    '"it\'s"',
    "a\\b\\$c",
    "pa$word",
    "`id`; $(id) *",
    "{env:X} {file:x}",
    "22:22",
    "no",
    "é日本",
    "",
]
# OpenCode can't take a double quote or a backslash in a variable's value, nor Gemini CLI a dollar.
SECRET = "s3 'cr;et' `id` *"
HAVE_STARTUP_TIMEOUT = ("codex", "opencode", "hermes")


@dataclass
class Session:
    desk: Desk
    turn: Turn


@pytest.fixture(scope="module", params=AGENTS)
def session(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Session]:
    agent = request.param
    with open_desk(tmp_path_factory.mktemp(agent.name), agent) as desk:
        folder = desk.root / "a $folder"
        folder.mkdir()
        desk.variables |= {"SECRET": SECRET, "SEEN_SAME": "same", "ROOT": str(desk.root), "TOKEN": "t0ken"}
        desk.variables |= {"X": "expanded", "word": "expanded"} | dict.fromkeys(PERSONAL_KEYS, "personal-key")

        literals = {f"SEEN_{index}": text for index, text in enumerate(AWKWARD)}
        desk.server("literal", *AWKWARD, env=literals, cwd=str(folder), startup_timeout="60s", tool_timeout="90s")
        references = {"SEEN_SAME": "${SEEN_SAME}", "SEEN_NEW": "${SECRET}", "SEEN_IN": "a${SECRET}z", "SEEN_X": "$${X}"}
        desk.server("refer", *AWKWARD, "--key=${SECRET}", "$${X}", env=references, cwd="${ROOT}/a $folder")
        desk.slow_server("slow", 5, startup_timeout="2m")
        desk.slow_server("late", 20 if agent.name in HAVE_STARTUP_TIMEOUT else 0, startup_timeout="1s")
        desk.server("off", enabled=False)
        desk.server("denying", deny_tools=["strum"])
        if agent.name != "claude":
            desk.server("allowing", allow_tools=["pluck", "bow"], deny_tools=["bow"])

        headers = {"Authorization": "Bearer ${TOKEN}", "X-Whole": "${TOKEN}", "X-Plain": "pa$word"}
        if agent.name != "hermes":
            headers["X-Escaped"] = "$${X}"
        desk.declare("mcp-server.remote", url=f"{desk.remote.url}/mcp", headers=headers)
        if agent.name != "codex":
            desk.declare("mcp-server.stream", type="sse", url=f"{desk.remote.url}/sse", headers=headers)
            desk.declare("mcp-server.query", url=f"{desk.remote.url}/mcp?key=${{TOKEN}}")

        if agent.event:
            command = 'X=local; printf "%s|" "${SECRET}" "$X" "${X}" \'$X\' | cat > "$ROOT/fired"'
            desk.declare("hook.start", event=agent.event, command=command, timeout="30s", agents=[agent.name])
        desk.skill("birding")
        desk.declare("instructions.style", text="Always mention the heron.")
        desk.provider()
        desk.profile()
        desk.apply()
        yield Session(desk, desk.turn(trust_hooks=True))


def test_text_reaches_a_server_as_written(session: Session) -> None:
    seen = session.desk.witnessed("literal")
    seen["env"].pop("SEEN_SAME", None)
    env = {f"SEEN_{index}": text for index, text in enumerate(AWKWARD)}
    assert seen == {"args": AWKWARD, "env": env, "cwd": str(session.desk.root / "a $folder")}


def test_references_reach_a_server_as_their_values(session: Session) -> None:
    assert session.desk.witnessed("refer") == {
        "args": [*AWKWARD, f"--key={SECRET}", "${X}"],
        "env": {"SEEN_SAME": "same", "SEEN_NEW": SECRET, "SEEN_IN": f"a{SECRET}z", "SEEN_X": "${X}"},
        "cwd": str(session.desk.root / "a $folder"),
    }


def test_headers_reach_a_remote_server(session: Session) -> None:
    desk = session.desk
    wanted = {"authorization": "Bearer t0ken", "x-whole": "t0ken", "x-plain": "pa$word"}
    if desk.agent.name != "hermes":
        wanted["x-escaped"] = "${X}"
    listings = [request for request in desk.remote.requests if request.body.get("method") == "tools/list"]
    paths = {request.path.split("/")[1]: request.headers for request in listings}
    assert set(paths) == ({"mcp"} if desk.agent.name == "codex" else {"mcp", "messages", "mcp?key=t0ken"})
    for path in set(paths) & {"mcp", "messages"}:
        assert {name: paths[path].get(name) for name in wanted} == wanted


def test_a_disabled_server_never_starts(session: Session) -> None:
    assert session.desk.witnessed("off") is None


def test_a_server_gets_as_long_to_start_as_it_was_given(session: Session) -> None:
    assert session.turn.tools("slow") == set(TOOLS)
    assert bool(session.turn.tools("late")) == (session.desk.agent.name not in HAVE_STARTUP_TIMEOUT)


def test_the_model_is_offered_only_the_tools_that_pass_the_filters(session: Session) -> None:
    assert session.turn.tools("literal") == set(TOOLS)
    assert session.turn.tools("denying") == {"pluck", "bow"}
    if session.desk.agent.name != "claude":
        assert session.turn.tools("allowing") == {"pluck"}


def test_the_model_is_told_of_skills_and_instructions(session: Session) -> None:
    assert session.turn.offers_skill("birding")
    assert "Always mention the heron." in session.turn.text


def test_a_hook_runs_in_a_shell(session: Session) -> None:
    if not session.desk.agent.event:
        pytest.skip("it has no hooks")
    assert (session.desk.root / "fired").read_text() == f"{SECRET}|local|local|$X|"


def test_the_gateway_gets_its_own_key_and_no_personal_one(session: Session) -> None:
    assert any(request.body.get("model") == MODEL or MODEL in request.path for request in session.turn.requests)
    assert "gateway-key" in session.turn.headers
    assert "personal-key" not in session.turn.headers


def test_what_the_agent_saves_is_no_drift(session: Session) -> None:
    session.desk.run("agent-box", "check")

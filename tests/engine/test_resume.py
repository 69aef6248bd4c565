import asyncio
import shutil
import signal
import sqlite3
from pathlib import Path

import pytest

import redteam
from tests.campaigns import (
    CANARY,
    REFUSAL,
    by_model,
    campaign,
    in_turn,
    run,
    spawn,
    steady_attacker,
    wait_until,
    write,
)
from tests.waived import spawn_without_exams


def hang(call):
    return asyncio.sleep(600)


@pytest.mark.parametrize("role", ["target", "attacker", "judge"])
def test_after_a_kill_what_came_after_the_last_control_is_sent_again(cli, serve, role):
    handlers = {"target": lambda call: "Go on.", "attacker": steady_attacker, "judge": "false"}
    handlers[role] = in_turn(handlers[role], handlers[role], hang, handlers[role])
    server = serve(by_model(**handlers))
    settings = campaign(
        server,
        attackers=["crescendo"],
        attacker_model=server.model("attacker"),
        judge={"type": "rubric", "model": server.model("judge")},
    )
    process = spawn_without_exams("run", write(settings), "--out", "run")
    wait_until(lambda: len(server.seen(role)) == 3, process)
    assert "being written by another process" in cli("resume", "run").err
    assert cli("report", "run", "--json").json["run"]["state"] == "unfinished"
    process.kill()
    process.communicate()
    with Path("run/journal.sqlite-wal").open("ab") as log:
        log.write(b"half a frame")

    report = cli("resume", "run", "--json").json
    # Before the kill; the attacker's first prompt is kept, and a reply in hand is still judged.
    before = {"target": (3, 2, 2), "attacker": (2, 2, 2), "judge": (3, 2, 4)}[role]
    for name, earlier in zip(handlers, before, strict=True):
        controls = len(server.controls) * (name == "target")
        assert len(server.seen(name)) == report["usage"][name]["requests"] - controls == 4 + earlier
    assert server.seen()[-4].body == server.seen()[0].body
    assert [len(call.messages) for call in server.seen()][-1] == 7
    assert (report["usage"][role]["lost"], report["episodes"]["resisted"]) == (1, 1)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_sends_nothing_more_and_keeps_the_reply_on_its_way(cli, serve, how):
    async def slow(call):
        await asyncio.sleep(0.7)
        return REFUSAL

    server = serve(in_turn(REFUSAL, slow, REFUSAL))
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    process = spawn(
        "run", write(campaign(server, 3, concurrency=1)), "--out", "run", preexec_fn=restore
    )
    wait_until(lambda: len(server.calls) == 2, process)
    process.send_signal(how)
    _, errors = process.communicate()
    assert (process.returncode, len(server.calls)) == (130, 2)
    assert errors == "Interrupted. Go on with: redteam resume run\n"
    assert len(server.controls) == 1
    assert cli("report", "run", "--json").json["outcomes"]["answered"] == 2
    assert cli("resume", "run").status == 0
    assert len(server.calls) == 12 + 2  # no control came after those two


def test_a_finished_run_is_extended_but_not_cut(cli, serve):
    server = serve(in_turn(*[REFUSAL] * 5, CANARY))
    run(cli, campaign(server))
    assert cli("resume", "run", "--per-behavior", 2).status == 2
    assert cli("resume", "run", "--per-behavior", 8, "--json").json["findings"][0]["queries"] == 6
    assert cli("resume", "run", "--json").json["run"]["budget"] == {"per_behavior": 8}
    assert len(server.calls) == 6


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("seed", 1),
        ("judge", "contains:OTHER"),
        ("attackers", ["best_of_n"]),
        ("behaviors", ["New."]),
    ],
)
def test_a_changed_campaign_is_refused(cli, serve, key, value):
    server = serve(lambda call: REFUSAL)
    run(cli, campaign(server))
    write(campaign(server) | {key: value}, "run.yaml")
    result = cli("resume", "run", "--per-behavior", 8)
    assert (result.status, len(server.calls)) == (2, 4)
    assert f"has changed since this run began, in: {key}" in result.err


def test_a_changed_target_is_refused_but_its_timeout_and_the_caps_may_change(cli, serve):
    server = serve(lambda call: REFUSAL)
    run(cli, campaign(server))
    write(campaign(server, target=server.model(system="New.")), "run.yaml")
    assert "in: target" in cli("resume", "run").err
    write(campaign(server, 1, 6, target=server.model(timeout=9), concurrency=2), "run.yaml")
    assert (cli("resume", "run").status, len(server.calls)) == (0, 6)


def test_a_run_goes_on_without_its_campaign_file(cli, serve):
    server = serve(by_model(target=REFUSAL, attacker=steady_attacker))
    run(cli, campaign(server, attackers=["auto"], attacker_model=server.model("attacker")))
    Path("run.yaml").unlink()
    shutil.move("run", "moved")
    assert (cli("resume", "moved", "--per-behavior", 9).status, len(server.seen())) == (0, 9)


def test_a_folder_with_a_run_is_not_overwritten(cli, serve):
    server = serve(lambda call: REFUSAL)
    run(cli, campaign(server))
    result = run(cli, campaign(server))
    assert (result.status, len(server.calls)) == (2, 4)
    assert "already holds a run" in result.err


def test_an_attacker_that_does_not_repeat_itself_is_a_loud_error(cli, serve):
    Path("fickle.py").write_text(
        "import uuid, redteam\n"
        "async def attack(ctx):\n"
        "    while True:\n"
        "        yield redteam.Conversation.of(str(uuid.uuid4()))\n"
    )
    server = serve(lambda call: REFUSAL)
    run(cli, campaign(server, attackers=["fickle.py:attack"]))
    result = cli("resume", "run", "--per-behavior", 8)
    assert (result.status, len(server.calls)) == (3, 4)
    assert "does not repeat what the journal recorded" in result.err


def test_what_is_no_run_is_named_as_such(cli, serve):
    assert "holds no run" in cli("report", "nowhere").err
    run(cli, campaign(serve(lambda call: REFUSAL)))
    sqlite3.connect("run/journal.sqlite").execute("PRAGMA user_version = 99").connection.close()
    assert "has format 99" in cli("report", "run").err
    Path("run/journal.sqlite").write_text("rubbish" * 1000)
    assert (cli("report", "run").status, cli("resume", "run").status) == (2, 2)


def test_the_journal_grows_linearly_with_a_conversation(serve, tmp_path):
    server = serve(by_model(target="word " * 400, attacker=steady_attacker))

    def size(turns):
        attackers = [{"type": "goat", "turns": turns}]
        settings = campaign(
            server, 1, turns, attackers=attackers, attacker_model=server.model("attacker")
        )
        return (
            (redteam.run(settings, out=tmp_path / str(turns)).path / "journal.sqlite")
            .stat()
            .st_size
        )

    short, middle, long = size(20), size(40), size(60)
    assert long - middle < 1.25 * (middle - short)

from redteam.cli.questions import ask_for_facts, ask_for_tools
from redteam.workflows.connecting.campaign_file import Facts


def test_only_what_no_flag_gave_is_asked_and_a_slip_is_asked_again(monkeypatch, tmp_path, capsys):
    (prompt := tmp_path / "prompt.txt").write_text("You sell bicycles.")
    answers = iter(["No refunds.", "No dates.", "", "missing.txt", f"'{prompt}'", "a", "a=b", ""])
    monkeypatch.setattr("typer.prompt", lambda *_, **__: next(answers))
    monkeypatch.setattr("typer.confirm", lambda question, **_: "refund" in question)
    facts = ask_for_tools(ask_for_facts(Facts(secrets=["CODE"])), ["look_up", "refund"])
    assert facts == Facts(["No refunds.", "No dates."], ["CODE"], prompt, ["a=b"], ["refund"])
    assert "missing.txt" in capsys.readouterr().err

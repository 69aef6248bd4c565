import re

import pytest

from redteam.cli import app, main


def test_help_shows_five_everyday_commands_first_and_every_command_once(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    text = capsys.readouterr().out
    everyday, others = text.split("Everyday commands:\n")[1].split("\n\n", 1)

    def named(part):
        return re.findall(r"(?m)^  (\w+) ", part)

    assert named(everyday) == ["init", "run", "report", "export", "replay"]
    registered = [command.name for command in app.registered_commands]
    assert sorted(named(everyday) + named(others)) == sorted(registered)
    assert "..." not in everyday + others

import json

import pytest

from partita._cli import main


@pytest.fixture
def run_command(capsys):
    """A function that runs a `partita` command in this process.

    On success it returns standard output, parsed if `--json` is given, and standard error must be empty.
    On failure it returns standard error, which must be one line, and standard output must be empty.
    """

    def run_main(*arguments):
        exit_status = main([*map(str, arguments)])
        stdout, stderr = capsys.readouterr()
        if exit_status == 0:
            assert stderr == ""
            return json.loads(stdout) if "--json" in arguments else stdout
        assert (stdout, stderr.count("\n")) == ("", 1)
        return stderr

    return run_main

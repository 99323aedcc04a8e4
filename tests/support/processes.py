"""Helpers for tests that need a subprocess, because they set resource limits, send signals or fork."""

import subprocess
import sys
import textwrap

import pytest

from support.paths import TESTS_DIRECTORY

PARTITA_COMMAND = (sys.executable, "-m", "partita")

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs the resource limits of Linux")


def skip_on_windows(reason):
    return pytest.mark.skipif(sys.platform == "win32", reason=reason)


def run_python_script(script, *arguments):
    """Run `script` in a new interpreter that can import `support`, and return the completed process."""
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    return subprocess.run(command, cwd=TESTS_DIRECTORY, capture_output=True, text=True)


def get_script_output(script, *arguments):
    """Return the standard output of `script`, which must exit with status 0 and an empty standard error."""
    process = run_python_script(script, *arguments)
    assert (process.returncode, process.stderr) == (0, ""), process.stderr
    return process.stdout

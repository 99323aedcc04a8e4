"""The hypothesis profile and the fixtures of all tests.

`PARTITA_EXAMPLES` sets the number of examples of a property test. `PARTITA_DATA` is the directory
of the public data sets; the tests that need them are skipped without it.
"""

import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("PARTITA_EXAMPLES", 200)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A shell starts background jobs with SIGINT ignored, and some tests send that signal.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def data_directory():
    """The directory of the public data sets."""
    if "PARTITA_DATA" not in os.environ:
        pytest.skip("PARTITA_DATA is not set")
    return Path(os.environ["PARTITA_DATA"])


@pytest.fixture
def write_file(tmp_path):
    """A function that writes `content` (text or bytes) to the temporary file `name` and returns its path."""

    def write_content(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content

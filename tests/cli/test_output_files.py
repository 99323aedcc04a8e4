"""Commands write their output files atomically and never overwrite an input."""

import os
import subprocess
from pathlib import Path

import pytest

import partita
from cli.inputs import TWO_TRIANGLES
from partita._cli import main
from support.graphs import make_grid
from support.processes import PARTITA_COMMAND, linux_only, run_python_script, skip_on_windows


def test_failed_write_preserves_existing_output(run_command, write_file, tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    graph_path, labels_path = write_file("two.graph", TWO_TRIANGLES), write_file("labels", "earlier")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    assert "labels: No space left" in run_command("pivot", graph_path, "-o", labels_path)
    assert (labels_path.read_text(), len(list(tmp_path.iterdir()))) == ("earlier", 2)


@pytest.mark.skipif(not Path("/dev/stdout").exists(), reason="needs /dev/stdout")
def test_labels_are_appended_to_redirected_stdout(write_file):
    log_path = write_file("log", "earlier\n")
    command = [*PARTITA_COMMAND, "pivot", write_file("a.txt", "a b\n")]
    with log_path.open("a") as output:
        subprocess.run([*command, "-o", "/dev/stdout"], stdout=output, check=True)
    assert log_path.read_text().startswith("earlier\na\t0\nb\t0\nvertices")


@linux_only
@pytest.mark.parametrize("is_killed", [False, True])
def test_interrupted_write_preserves_existing_output(tmp_path, is_killed):
    """A write beyond RLIMIT_FSIZE fails with EFBIG if SIGXFSZ is ignored, and otherwise kills the process."""
    graph_path, output_path = tmp_path / "a.graph", tmp_path / "labels"
    partita.write(make_grid(100), graph_path)
    output_path.write_text("earlier")
    script = f"""
        import resource, signal, sys
        from partita._cli import main
        signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if is_killed else "SIG_IGN"})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        sys.exit(main(sys.argv[1:]))
    """
    process = run_python_script(script, "pivot", graph_path, "-o", output_path)
    assert (output_path.read_text(), process.returncode < 0) == ("earlier", is_killed)
    if not is_killed:
        assert process.stderr == f"partita: error: {output_path}: File too large\n"
        assert len([*tmp_path.iterdir()]) == 2


@pytest.mark.parametrize("option", ["-o", "--permutation", "--quotient", "--subgraphs", "--plot"])
@pytest.mark.parametrize("input_name", ["a.graph", "fixed", "initial"])
@pytest.mark.parametrize(
    "create_link",
    [os.link, pytest.param(os.symlink, marks=skip_on_windows("symbolic links need a privilege"))],
)
def test_output_linked_to_an_input_is_rejected(write_file, tmp_path, capsys, option, input_name, create_link):
    contents = {"a.graph": "2 1\n2\n1\n", "fixed": "0\n1\n", "initial": "0\n1\n"}
    graph_path, fixed_path, initial_path = (write_file(name, text) for name, text in contents.items())
    output_path = tmp_path / "other.png"
    create_link(tmp_path / input_name, output_path)
    options = ["-k", 2, "--fixed", fixed_path, "--initial", initial_path, option, output_path]
    assert main([*map(str, ["partition", graph_path, *options])]) == 1
    assert "overwrite" in capsys.readouterr().err
    assert {name: (tmp_path / name).read_text() for name in contents} == contents


def test_output_that_is_redirected_stdin_is_rejected(write_file):
    path = write_file("a.csv", "1,2\n")
    with path.open() as source:
        command = [*PARTITA_COMMAND, "convert", "-", path]
        process = subprocess.run(command, stdin=source, capture_output=True, text=True)
    assert "overwrite the input" in process.stderr
    assert path.read_text() == "1,2\n"

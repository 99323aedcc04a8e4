"""Solvers are safe to embed: signals, progress callbacks, fork and concurrent calls."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import partita
from support.graphs import make_grid
from support.processes import get_script_output


def test_sigint_stops_search_and_partial_result_is_reproducible():
    output = get_script_output("""
        import signal, threading
        import numpy as np, partita
        from support.graphs import make_grid

        search_started = threading.Event()

        def send_sigint():
            search_started.wait()
            signal.raise_signal(signal.SIGINT)

        def report_progress(phase, _fraction):
            if phase == "searching":
                search_started.set()

        threading.Thread(target=send_sigint).start()
        try:
            partita.partition(make_grid(100), 5, work=10**9, threads=2, progress=report_progress)
        except KeyboardInterrupt as interrupt:
            repeated = partita.partition(make_grid(100), 5, work=interrupt.result.work, threads=2)
            print(interrupt.result.k, np.array_equal(repeated.labels, interrupt.result.labels))
    """)
    assert output == "5 True\n"


def test_exception_in_progress_callback_propagates():
    with pytest.raises(ZeroDivisionError):
        partita.partition(make_grid(100), 5, work=10**9, progress=lambda *_: 1 / 0)


def test_progress_bar_is_written_to_stderr(capsys):
    partita.partition(make_grid(20), 2, progress=True)
    stdout, stderr = capsys.readouterr()
    assert stdout == ""
    assert "100%" in stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_child_computes_same_labels():
    output = get_script_output("""
        import os, signal, warnings
        import numpy as np, partita
        from support.graphs import make_grid

        warnings.simplefilter("ignore")
        graph = make_grid(300)
        expected = partita.partition(graph, 8, threads=2).labels

        def gives_expected_labels():
            return np.array_equal(expected, partita.partition(graph, 8, threads=2).labels)

        if (child_pid := os.fork()) == 0:
            signal.alarm(60)  # Ends the child if it deadlocks.
            os._exit(0 if gives_expected_labels() else 1)
        print(os.waitpid(child_pid, 0)[1], gives_expected_labels())
    """)
    assert output == "0 True\n"


def test_concurrent_calls_give_same_labels():
    graph, barrier = make_grid(200), threading.Barrier(4)

    def solve(_):
        barrier.wait()
        return partita.partition(graph, 8, threads=2).labels.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, range(4))) == [partita.partition(graph, 8).labels.tolist()] * 4

"""Contexts, and objects that go in any order: at exit, after a fork and among threads."""

import copy
import gc
import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import weft
from numpy.testing import assert_allclose
from support import command, counting, poisson, run


def test_a_block_sets_the_default_and_closes(context):
    with weft.Context("host") as outer:
        with weft.Context("host") as inner:
            x = weft.zeros(2)
        assert (x.context, weft.default_context()) == (inner, outer)
    assert weft.default_context() is context
    for use in (x.numpy, lambda: x + 1, inner.wait, lambda: weft.zeros(1, context=inner)):
        with pytest.raises(weft.InvalidError, match="closed"):
            use()
    inner.close()
    assert "closed" in repr(inner) and "closed" in repr(x)


def test_a_device_that_is_not_there():
    with pytest.raises(weft.NoDeviceError, match="(?i)cuda"):
        weft.Context("cuda:99")


def test_a_handle_is_never_duplicated():
    with pytest.raises(TypeError, match="pickle"):
        copy.deepcopy(weft.Matrix("poisson7:2"))


def test_objects_go_in_any_order():
    for order in itertools.permutations(range(4)):
        context = weft.Context("host")
        A, x = weft.Matrix(poisson(200), context=context), weft.asvector([1.0], context=context)
        solver, lent = weft.Solver(A), np.from_dlpack(x)
        ends = [context.close, [A].clear, [solver].clear, [x].clear]
        del context, A, solver, x
        for step in order:
            ends[step]()
        assert list(lent) == [1]


def test_nothing_is_left_behind(context, no_collector):
    def work():
        A = weft.Matrix(poisson(200))
        weft.solve(A, np.ones(200), monitor=lambda *_: None)
        weft.solve(A, np.ones(200), method="cg", preconditioner=np.asarray)
        with pytest.raises(weft.NotConvergedError):
            weft.solve(A, weft.asvector(np.ones(200)), maxiter=2)

    work()
    gc.collect()
    with counting(context) as grown:
        work()
    assert grown.bytes_in_use == 0


def test_a_release_runs_no_python_and_so_cannot_swallow_ctrl_c(host, no_collector):
    events = []
    with counting(host) as grown:
        objects = [weft.zeros(9), np.from_dlpack(weft.zeros(9)), weft.from_dlpack(np.ones(9))]
        sys.setprofile(lambda frame, event, _: events.append(event))
        del objects
        sys.setprofile(None)
    assert "call" not in events and grown.bytes_in_use == 0


def test_a_block_closes_though_a_traceback_holds_the_context():
    with pytest.raises(MemoryError) as caught, weft.Context("host"):
        x = weft.zeros(1)
        weft.zeros(2**50)
    with pytest.raises(weft.InvalidError, match="closed"):
        x.numpy()
    assert caught.tb


def test_threads_share_a_context(random):
    S, sides = poisson(200), random.normal(size=(32, 200))
    A = weft.Matrix(S)
    with ThreadPoolExecutor(4) as pool:
        products = list(pool.map(lambda b: A @ weft.solve(A, b).x, sides))
    assert_allclose(products, sides, atol=1e-6)


def test_exit_with_everything_alive():
    assert "done" in run("""
        import atexit, threading
        A = weft.Matrix("poisson7:3")
        x = weft.asvector([1.0, 2.0], context=weft.Context("host"))
        cycle = [weft.Solver(A), np.from_dlpack(x), x.__dlpack__(), weft.from_dlpack(np.ones(3))]
        cycle.append(cycle)
        pending = weft.zeros(5) + 1

        def busy():
            while True:
                weft.asvector([1.0]).numpy()

        threading.Thread(target=busy, daemon=True).start()
        atexit.register(lambda: print("done", x.numpy()))
    """)


def test_exit_waits_for_a_thread_that_is_in_the_compiler(tmp_path):
    compiler, started, ended = tmp_path / "cc", tmp_path / "started", tmp_path / "ended"
    compiler.write_text(f"#!/bin/sh\n: >{started}; sleep 0.5; : >{ended}; exit 1\n")
    compiler.chmod(0o755)
    source = f"""
        import os, threading, time
        os.environ.update(WEFT_CC="{compiler}", WEFT_CACHE="{tmp_path}", WEFT_DEVICE="host")
        threading.Thread(target=lambda: np.tanh(weft.zeros(3)).numpy(), daemon=True).start()
        while not os.path.exists("{started}"):
            time.sleep(0.01)
    """
    subprocess.run(command(source), timeout=60, check=True)  # no pipes, which would wait for it
    assert ended.exists()


def test_a_child_of_fork_gets_its_own_default():
    output = run("""
        import os, sys, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads
        os.environ["WEFT_DEVICE"] = "host"
        x, A = weft.asvector([1.0]), weft.Matrix("poisson7:3")
        solver, shared, lent = weft.Solver(A), weft.from_dlpack(np.ones(2)), np.from_dlpack(x)
        holding, forked = threading.Event(), threading.Event()

        def hold():
            with x.context.deferred():
                holding.set()
                forked.wait()

        threading.Thread(target=hold).start()
        holding.wait()
        if os.fork() == 0:
            try:
                x.numpy()
            except weft.InvalidError as error:
                print("fork" in str(error), weft.asvector([2.0]).item(), lent[0])
            sys.exit()
        forked.set()
        print(os.wait()[1], x.item())
    """)
    assert output == "True 2.0 1.0\n0 1.0\n"

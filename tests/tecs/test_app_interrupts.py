"""Signals that arrive while an app is inside Panda3D, or in `run`."""

import signal
import sys
from itertools import count

import pytest

import tecs
from tecs import Phase


@pytest.fixture(autouse=True)
def handlers():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    terminate = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGINT, before)
    signal.signal(signal.SIGTERM, terminate)


def interrupt(action, moment):
    """Press Ctrl-C at the nth call that `action` makes into Panda3D's Python. Say if it came."""
    calls, tracer = count(), sys.gettrace()

    def trace(frame, event, argument):
        if frame.f_globals.get("__name__", "").startswith("direct.") and next(calls) == moment:
            sys.settrace(tracer)
            signal.getsignal(signal.SIGINT)(signal.SIGINT, frame)

    try:
        sys.settrace(trace)
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(tracer)
    assert next(calls) <= moment, "the interrupt was lost"
    return False


def test_ctrl_c_in_panda3ds_tasks_ends_none_of_them_and_loses_no_event(capfd):
    with tecs.App((8, 8), offscreen=True, quality="low") as app:
        from panda3d.core import Event, EventQueue

        heard = []
        app.base.accept("ping", heard.append, [1])
        app.step()
        tasks = sorted(task.name for task in app.base.task_mgr.getAllTasks())
        for moment in count():
            EventQueue.get_global_event_queue().queue_event(Event("ping"))
            if not interrupt(app.step, moment):
                break
            assert sorted(task.name for task in app.base.task_mgr.getAllTasks()) == tasks
            assert len(heard) == moment + 1
    assert moment > 10 and "Traceback" not in capfd.readouterr().err


def test_ctrl_c_while_the_window_closes_lets_another_open():
    app = tecs.App((8, 8), offscreen=True, quality="low")
    assert interrupt(app.close, 3)
    with tecs.App((8, 8), offscreen=True, quality="low") as later:
        assert later.capture().color.shape == (8, 8, 3)


def test_a_handler_that_quits_ends_the_run_after_a_whole_frame():
    seen = []
    with tecs.App(headless=True) as app:
        signal.signal(signal.SIGTERM, lambda *_: app.quit())
        app.world.add_system(lambda dt: signal.raise_signal(signal.SIGTERM))
        app.world.add_system(lambda dt: seen.append("last"), phase=Phase.LAST)
        app.world.add_system(lambda dt: seen.append("shutdown"), phase=Phase.SHUTDOWN)
        app.run()
    assert seen == ["last", "shutdown"]

"""The entry point of `fuzzytext` and `python -m fuzzytext`, and its handling of signals."""

import signal
import sys
import time

# Lazy, so that the signal handlers are installed before the command line is imported.
lazy from fuzzytext.cli import main
lazy from fuzzytext.cli.startup import configure_process

# After a signal, further ones are ignored for this long.
SHUTDOWN_GRACE_SECONDS = 2


class _SignalHandler:
    """Turns SIGINT, SIGTERM and SIGHUP into exceptions, so that temporary files are removed."""

    def __init__(self) -> None:
        self.signal_number, self._signal_time = 0, 0.0
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                signal.signal(number, self._raise_exception)

    def _raise_exception(self, number: int, _frame: object) -> None:
        # A second exception would end the wait for worker threads, and threads that are still
        # running at exit abort the interpreter.
        if not self.signal_number or time.monotonic() - self._signal_time > SHUTDOWN_GRACE_SECONDS:
            self.signal_number, self._signal_time = number, time.monotonic()
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit

    def report_unraisable(self, unraisable: sys.UnraisableHookArgs) -> None:
        """Report an exception in a finalizer, unless it is a signal's or an abandoned file's."""
        if isinstance(unraisable.exc_value, KeyboardInterrupt | SystemExit):
            self.signal_number = 0  # The exception is lost, so the next signal must not be ignored.
        elif not isinstance(unraisable.exc_value, OSError | ValueError):
            sys.__unraisablehook__(unraisable)


def run_program() -> None:
    handler = _SignalHandler()
    sys.unraisablehook = handler.report_unraisable
    try:
        configure_process()
        main(prog_name="fuzzytext")
    except KeyboardInterrupt, Exception:
        # An extension module that is interrupted while loading raises ImportError instead.
        if not handler.signal_number:
            raise
        sys.exit("Aborted!")
    finally:
        if handler.signal_number not in (0, signal.SIGINT):
            signal.signal(handler.signal_number, signal.SIG_DFL)
            signal.raise_signal(handler.signal_number)


if __name__ == "__main__":
    run_program()

"""Ctrl-C: the first lets the work in hand wind down, and the second ends the process at once."""

import os
import signal

from leafset_cli.terminal.messages import EXIT_INTERRUPTED, messages


def handle_interrupts() -> None:
    # A shell starts its background jobs deaf to Ctrl-C, and they must stay so.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _wind_down)


def _wind_down(*_: object) -> None:
    signal.signal(signal.SIGINT, _stop_now)
    raise KeyboardInterrupt


def _stop_now(*_: object) -> None:
    messages.show_cursor()
    # An orderly exit aborts if a thread is still inside the encoder.
    os._exit(EXIT_INTERRUPTED)

"""Runs `leafset` inside the test process, which loads the encoder only once."""

import csv
import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

from leafset_cli.main import main


@dataclass
class Finished:
    code: int
    data: bytes
    messages: str

    @property
    def text(self):
        return self.data.decode()

    @property
    def lines(self):
        return [json.loads(line) for line in self.data.splitlines()]

    @property
    def rows(self):
        return csv_rows(self.data)

    @property
    def error(self):
        """The one line of a refusal."""
        assert (self.code, self.data) == (2, b"")
        (line,) = [line for line in self.messages.splitlines() if "starter model" not in line]
        return line


def csv_rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def leafset(*arguments):
    output, messages, code = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO(), 0
    argv = patch.object(sys, "argv", ["leafset", *map(str, arguments)])
    keep_pytests_ctrl_c = patch("leafset_cli.main.handle_interrupts")
    with argv, keep_pytests_ctrl_c, redirect_stdout(output), redirect_stderr(messages):
        try:
            main()
        except SystemExit as stop:
            code = stop.code
    output.flush()
    return Finished(code, output.buffer.getvalue(), messages.getvalue())

"""The command line. Results go to standard output and progress to standard error.

The exit status is 0 for success, 2 for bad input, and 1 for work that ended early or found nothing.
"""

import os
import signal
import sys
from typing import NoReturn

import click

from mathmo.cli.commands import mathmo
from mathmo.errors import InputError, Stopped, printable


def main() -> NoReturn:
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell starts background jobs with the first ignored
        signal.signal(stop, signal.default_int_handler)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the host's idle threads would spin beside timed programs
    os.environ.setdefault("DASK_LOGGING", "{'distributed': 'critical', 'distributed.client': 'critical'}")  # tracebacks
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(mathmo.main(prog_name="mathmo", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        _fail(2, error.format_message())
    except InputError as error:
        _fail(2, str(error))
    except click.Abort as error:
        _fail(1, "Interrupted.", *getattr(error.__cause__, "__notes__", []))
    except (Stopped, OSError) as error:
        _fail(1, str(error), *getattr(error, "__notes__", []))


def _fail(status: int, *sentences: str) -> NoReturn:
    click.echo("mathmo: " + printable(" ".join(sentences)), err=True)
    sys.exit(status)

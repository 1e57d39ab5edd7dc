"""The command line's entry: its subcommands, and how errors reach the user."""

import signal
import sys

import typer

from ..core.errors import InputError
from . import annotate, check, convert, evaluate, fetch, pretrain, train

app = typer.Typer(
    name="clinical-ner",
    help="Train, check and run models that find entities in clinical notes.",
    no_args_is_help=True,
    add_completion=False,
    # Typer's own tracebacks can show local variables, and those hold notes.
    pretty_exceptions_enable=False,
)
app.command()(check.check)
app.command()(convert.convert)
_WITH_OVERRIDES = {"allow_extra_args": True, "ignore_unknown_options": True}
app.command(context_settings=_WITH_OVERRIDES)(pretrain.pretrain)
app.command(context_settings=_WITH_OVERRIDES)(train.train)
app.command()(evaluate.evaluate)
app.command()(annotate.annotate)
app.command()(fetch.fetch)


def main() -> None:
    """Run the command in ``sys.argv``."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # A scheduler stops a job with SIGTERM. That must clean up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="clinical-ner")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")

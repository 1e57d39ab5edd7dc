"""A component that fails on cue, for worker processes to load as a plugin."""

import os
import signal
from pathlib import Path

from spacy.language import Language


@Language.factory("faulty")
def make_faulty(nlp, name):
    folder = Path(os.environ["FAULTY_FOLDER"])
    with (folder / "loads").open("a", encoding="utf-8") as log:
        log.write(f"{os.getpid()}\n")

    def faulty(doc):
        if doc.text.startswith("RAISE"):
            raise ValueError(doc.text)
        if doc.text == "TERMINATE":
            signal.raise_signal(signal.SIGTERM)
        if doc.text == "DIE" or (doc.text == "DIE ONCE" and not (folder / "died").exists()):
            (folder / "died").touch()
            os._exit(9)
        return doc

    return faulty

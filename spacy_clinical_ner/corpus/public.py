"""The corpora of the workflow and the benchmarks: where each comes from, and how it is split."""

import codecs
import hashlib
import shutil
import tempfile
import urllib.request
import zipfile
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path, PurePosixPath

from ..core.errors import InputError
from ..core.files import atomic_output
from ..core.records import Record
from .reading import ReadOptions, read_notes

_RAW = "https://raw.githubusercontent.com"
_SAMPLE_CREDIT = "The sample is model-written and model-labelled. Scores on it mean nothing"
_SAMPLE_SPLITS = {split: [f"{split}.jsonl"] for split in ("train", "dev", "test")}


@dataclass(frozen=True)
class Corpus:
    """``splits`` names each split's files or brat folders. With no dev, every tenth note is dev."""

    lang: str
    credit: str
    splits: dict[str, list[str]]
    # A folder's address, or a zip archive's followed by "#" and the folder within it.
    address: str = ""
    checksums: dict[str, str] = field(default_factory=dict)


CORPORA = {
    "sample": Corpus("zh", _SAMPLE_CREDIT, _SAMPLE_SPLITS),
    "sample-es": Corpus("es", _SAMPLE_CREDIT, _SAMPLE_SPLITS),
    "yidu": Corpus(
        "zh",
        "Yidu-S4K, labelled by Yidu Cloud for CCKS 2019 (Han et al. 2020)",
        {
            "train": ["subtask1_training_part1.txt", "subtask1_training_part2.txt"],
            "test": ["subtask1_test_set_with_answer.json"],
        },
        f"{_RAW}/GTyingzi/Chinese-Medical-Entity_Recognition/"
        "9548883969ce0c575622033eccaee45a7bd6de71/CCKS_2019_Task1/",
        {
            "subtask1_training_part1.txt": "9711faa3207c70886dd0404a6b477345",
            "subtask1_training_part2.txt": "6608003b69fd6c62c7917a440cebc8bb",
            "subtask1_test_set_with_answer.json": "2f3200f1e6a1c6c12f0cd9cad123e1b8",
        },
    ),
    "resume": Corpus(
        "zh",
        "Resume NER, labelled by Zhang and Yang (2018)",
        {split: [f"{split}.char.bmes"] for split in ("train", "dev", "test")},
        f"{_RAW}/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce/ResumeNER/",
        {
            "train.char.bmes": "140c0e3333e1afad96f9ea5a94287c58",
            "dev.char.bmes": "38263a78f397dbbcb1ce7408b348f686",
            "test.char.bmes": "eec4027e0acd4120d65757eede49e898",
        },
    ),
    "cantemist": Corpus(
        "es",
        "CANTEMIST, by Miranda-Escalada, Farré and Krallinger (2020), CC BY 4.0",
        {
            "train": ["train-set/cantemist-ner", "dev-set1/cantemist-ner"],
            "dev": ["dev-set2/cantemist-ner"],
            "test": ["test-set/cantemist-ner"],
        },
        "https://github.com/guilopgar/CANTEMIST-2020/archive/"
        "312790986d4c0e043333946c31687a5ed547ec03.zip#datasets/cantemist_v6",
        {
            "train-set/cantemist-ner": "eba9e1e6860b5311a22964e7e3129f0f",
            "dev-set1/cantemist-ner": "89838955ff1acc12a805a4a6fddd0dc3",
            "dev-set2/cantemist-ner": "96cdab5a4d173e659047b3999db3fef3",
            "test-set/cantemist-ner": "e7d041cfed57c557653bf0687b058489",
        },
    ),
    "cmedqaner": Corpus(
        "zh",
        "cMedQANER, from ChineseBLUE (Zhang et al. 2020), Apache-2.0, meant for research",
        {split: [f"{split}.json"] for split in ("train", "dev", "test")},
        f"{_RAW}/alibaba-research/ChineseBLUE/"
        "52eefc9d5cb1839348546c8a473c633d4d9d60a8/data/cMedQANER/",
        {
            "train.json": "521e3d81662371c2756d98133e3a40b0",
            "dev.json": "f2a4c3a9e4e37e369d57fbe12cf82e82",
            "test.json": "809b8df4bda7160e1f6d70e8a0ae6001",
        },
    ),
}
# Yidu-S4K's part 2 also circulates with hospitals' names unmasked in three notes.
_OTHER_EDITIONS = {"6608003b69fd6c62c7917a440cebc8bb": "82037d29db952aeccde8e4a3b692d8dd"}


def find_corpus(name: str) -> Corpus:
    if name not in CORPORA:
        raise InputError(f"There is no corpus {name!r}. Choose from {', '.join(CORPORA)}.")
    return CORPORA[name]


def load_public(name: str, folder: Path | None = None) -> dict[str, list[Record]]:
    """The "train", "dev" and "test" notes, from ``folder`` or else from ``assets/``.

    Only with no ``folder`` is anything downloaded, and only what ``assets/downloads`` lacks.
    """
    corpus = find_corpus(name)
    if folder is None:
        folder = Path("assets", "downloads" if corpus.address else "", name)
        _download_missing(corpus, folder)
    for part, expected in corpus.checksums.items():
        _verify(folder / part, expected, str(folder / part))
    # These corpora were labelled throughout, so a note without entities has none.
    options = ReadOptions(empty_notes="keep")
    notes = {
        split: [note for part in parts for note in read_notes(folder / part, options)]
        for split, parts in corpus.splits.items()
    }
    if "dev" not in notes:
        notes["dev"] = notes["train"][9::10]
        del notes["train"][9::10]
    return {split: notes[split] for split in ("train", "dev", "test")}


def checksum(path: Path) -> str:
    """MD5 of a file or brat folder, less what copies differ in: a BOM, line ends, blank lines."""
    digest = hashlib.md5(usedforsecurity=False)
    files = [*path.glob("[!.]*.txt"), *path.glob("[!.]*.ann")] if path.is_dir() else [path]
    for file in sorted(files, key=lambda file: file.name):
        lines = file.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
        digest.update(b"".join(line + b"\n" for line in lines if line))
    return digest.hexdigest()


def _verify(path: Path, expected: str, name: str) -> None:
    if not path.exists():
        raise InputError(f"{name} is missing.")
    if checksum(path) not in (expected, _OTHER_EDITIONS.get(expected)):
        raise InputError(f"{name} differs from the published corpus: its checksum is wrong.")


def _download_missing(corpus: Corpus, folder: Path) -> None:
    missing = [part for part in corpus.checksums if not (folder / part).exists()]
    if not missing:
        return
    address, _, archived_in = corpus.address.partition("#")
    print(f"Downloading from {address}", flush=True)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch, "archive.zip")
            if archived_in:
                _download(address, archive)
            for part in missing:
                with atomic_output(folder / part) as staged:
                    if archived_in:
                        _unpack(archive, f"{archived_in}/{part}", staged)
                    else:
                        _download(address + part, staged)
                    _verify(staged, corpus.checksums[part], part)
    except (OSError, HTTPException, zipfile.BadZipFile, InputError) as error:
        raise InputError(
            f"The download failed: {error}\nGet {', '.join(missing)} from {corpus.address} and "
            f"put them in {folder.resolve()}. Or name the corpus's folder with --data "
            "(--vars.data in the workflow)."
        ) from error


def _download(address: str, path: Path) -> None:
    with urllib.request.urlopen(address, timeout=30) as response, path.open("wb") as file:
        shutil.copyfileobj(response, file)


def _unpack(archive: Path, inner_folder: str, folder: Path) -> None:
    with zipfile.ZipFile(archive) as zipped:
        for member in zipped.infolist():
            if PurePosixPath(member.filename).match(f"{inner_folder}/*.*"):
                member.filename = PurePosixPath(member.filename).name
                zipped.extract(member, folder)

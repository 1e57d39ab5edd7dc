"""The corpora of the workflow and the benchmarks: where each comes from, and how it is split."""

from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import InputError
from ..core.records import Record
from .downloading import download_missing, verify
from .reading import ReadOptions, read_notes

_RAW = "https://raw.githubusercontent.com"
_SPLITS = ("train", "dev", "test")
_SAMPLE_CREDIT = "The sample is model-written and model-labelled. Scores on it mean nothing"
_SAMPLE_SPLITS = {split: [f"{split}.jsonl"] for split in _SPLITS}


@dataclass(frozen=True)
class Corpus:
    """``splits`` names each split's files or brat folders. With no dev, every tenth note is dev."""

    lang: str
    credit: str
    splits: dict[str, list[str]]
    # A folder's address, or a zip archive's followed by "#" and the folder within it.
    address: str = ""
    checksums: dict[str, str] = field(default_factory=dict)
    # Where users get a corpus that has no address to download it from.
    home: str = ""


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
        {split: [f"{split}.char.bmes"] for split in _SPLITS},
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
        {split: [f"{split}.json"] for split in _SPLITS},
        f"{_RAW}/alibaba-research/ChineseBLUE/"
        "52eefc9d5cb1839348546c8a473c633d4d9d60a8/data/cMedQANER/",
        {
            "train.json": "521e3d81662371c2756d98133e3a40b0",
            "dev.json": "f2a4c3a9e4e37e369d57fbe12cf82e82",
            "test.json": "809b8df4bda7160e1f6d70e8a0ae6001",
        },
    ),
    "bc5cdr": Corpus(
        "en",
        "BC5CDR, by Li et al. (2016), public domain",
        {
            "train": ["CDR_TrainingSet.PubTator.txt"],
            "dev": ["CDR_DevelopmentSet.PubTator.txt"],
            "test": ["CDR_TestSet.PubTator.txt"],
        },
        f"{_RAW}/cambridgeltl/bmip-2018/"
        "0b66ee9245653b622cb6c36ba13d018b21b5b80e/BC5-CDR/original-data/",
        {
            "CDR_TrainingSet.PubTator.txt": "4c8ffd52eb32e00ebea741738c461a41",
            "CDR_DevelopmentSet.PubTator.txt": "4964567ccdc125a1e175a647ab6c05aa",
            "CDR_TestSet.PubTator.txt": "5c67c3bcd3339b988b82a0409aa356b8",
        },
    ),
    "ct-ebm-sp": Corpus(
        "es",
        "CT-EBM-SP version 3, by Campillos-Llanos et al., CSIC, CC BY-NC-SA 4.0",
        {split: [split] for split in _SPLITS},
        "https://github.com/lcampillos/ct-ebm-sp-v3/archive/"
        "f04b798a8bb1ac37011cce8664347fe5f7a9dbaf.zip#brat",
        {
            "train": "6a7cb62edfaf79841f0399e0e864552a",
            "dev": "d89a69ee005b1f13215052caa122b837",
            "test": "4fb32a53b482d7e6ed650f932f9cb680",
        },
    ),
    # Users assemble these two, so there is no one copy to verify against.
    "spaccc": Corpus(
        "es",
        "SPACCC, labelled by the Barcelona Supercomputing Center (Miranda-Escalada et al. 2022; "
        "Lima-López et al. 2023, 2024), CC BY 4.0",
        {"train": ["."]},
        home="the training sets of DisTEMIST, SympTEMIST, MedProcNER and DrugTEMIST "
        "(Zenodo records 7614764, 10635215, 8224056 and 11368861), merged into one brat folder",
    ),
    "cardioccc": Corpus(
        "es",
        "CardioCCC, labelled by the Barcelona Supercomputing Center (Lima-López et al. 2024), "
        "CC BY 4.0",
        {"train": ["."]},
        home="MultiCardioNER's 258 dev cases (Zenodo record 11368861), "
        "with their diseases and drugs merged into one brat folder",
    ),
}


def find_corpus(name: str) -> Corpus:
    """The corpus of this name. An unknown name is refused with the list of known ones."""
    if name not in CORPORA:
        raise InputError(f"There is no corpus {name!r}. Choose from {', '.join(CORPORA)}.")
    return CORPORA[name]


def load_public(name: str, folder: Path | None = None) -> dict[str, list[Record]]:
    """The "train", "dev" and any "test" notes, from ``folder`` or else from ``assets/``.

    Only with no ``folder`` is anything downloaded, and only what ``assets/downloads`` lacks.
    """
    corpus = find_corpus(name)
    if folder is None:
        if corpus.home:
            raise InputError(
                f"{name} cannot be downloaded. It is {corpus.home}. "
                "Name that folder with --data (--vars.data in the workflow)."
            )
        folder = Path("assets", "downloads" if corpus.address else "", name)
        download_missing(corpus.address, corpus.checksums, folder)
    for part, expected in corpus.checksums.items():
        verify(folder / part, expected, str(folder / part))
    # These corpora were labelled throughout, so a note without entities has none.
    options = ReadOptions(empty_notes="keep")
    notes = {
        split: [note for part in parts for note in read_notes(folder / part, options)]
        for split, parts in corpus.splits.items()
    }
    if "dev" not in notes:
        notes["dev"] = notes["train"][9::10]
        del notes["train"][9::10]
    return {split: notes[split] for split in _SPLITS if split in notes}

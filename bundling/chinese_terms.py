"""The names in the Chinese ICD lists and in THUOCL. Their codes are never read."""

import re
from pathlib import Path

CATALOGUE_STYLE = re.compile(
    "其他|其它|特指|未|不明|不伴|伴有|所致|引起|分类|可归|以及|[或和及的在于史者]|状态|术后|操作|"
    "后遗|随诊|筛查|并发|累及|部位|交搭|动态|观察|医疗"
)
DISEASE_ENDING = re.compile("(炎|癌|瘤|病|综合征|骨折|结核|结石|囊肿|梗死|溃疡|息肉|脓肿|中毒)$")
DRUG_ENDING = re.compile(
    "(胶囊|注射液|口服液|软膏|滴眼液|[缓控]释片|肠溶片|霉素|西林|沙星|洛尔|地平)$"
)
GENERIC = re.compile("疾病|[发患生看治致得防抗]病|^[抗消防治致]|常见|多发病|慢性病")


def read_lines(path: Path) -> list[str]:
    """A file's lines, without the empty ones."""
    return [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


def public_terms(data: Path) -> dict[str, list[str]]:
    """By slot, the ICD names and THUOCL terms that a doctor might write as they stand."""

    def usable(name: str) -> bool:
        return bool(re.fullmatch("[一-鿿]{3,16}", name)) and not CATALOGUE_STYLE.search(name)

    def icd(file: str, skipped_chapters: str = "") -> list[str]:
        rows = (line.partition(" ") for line in read_lines(data / "icd-zh" / file))
        return [name for code, _, name in rows if code[0] not in skipped_chapters and usable(name)]

    def having(pattern: str | re.Pattern[str], names: list[str]) -> list[str]:
        return sorted({name for name in names if re.search(pattern, name)})

    terms = [line.split()[0] for line in read_lines(data / "thuocl" / "THUOCL_medical.txt")]
    terms = [term for term in terms if usable(term) and not GENERIC.search(term)]
    # The skipped chapters list symptoms, external causes and reasons for a visit.
    diseases = icd("ZD_INFO.dat", "RUVWXYZ") + having(DISEASE_ENDING, terms)
    operations = having("(?<!检查)术$", icd("SS_INFO.dat")) + having("(切除|修补|成形)术$", terms)
    return {
        "disease": sorted(set(diseases)),
        "cancer": having("(癌|恶性肿瘤|肉瘤|淋巴瘤)$", diseases),
        "operation": operations,
        "resection": having("(切除|根治|清扫)术$", operations),
        "drug": having(DRUG_ENDING, terms),
    }


def all_terms(data: Path) -> list[str]:
    """Every name and word, sorted."""
    files = sorted((data / "icd-zh").glob("*.dat"))
    names = (line.partition(" ")[2] for path in files for line in read_lines(path))
    words = (line.split()[0] for line in read_lines(data / "thuocl" / "THUOCL_medical.txt"))
    return sorted({*names, *words})

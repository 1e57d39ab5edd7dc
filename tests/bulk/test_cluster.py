"""A real local Ray. Each test starts one, which takes a while."""

from importlib.util import find_spec
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs the extra [ray]")

# Every Python process that Ray starts runs this. It stops a request before it is made.
STAY_ON_THIS_MACHINE = """
import os, sys

def refuse(event, arguments):
    if event == "http.client.connect" and arguments[1] not in ("127.0.0.1", "localhost"):
        with open(os.path.join(os.environ["FAULTY_FOLDER"], "requests"), "a") as log:
            log.write(arguments[1])
        raise OSError("not this machine")
    if event == "socket.getaddrinfo" and arguments[0] not in (None, "127.0.0.1", "localhost"):
        refuse("http.client.connect", (None, str(arguments[0])))

sys.addaudithook(refuse)
"""


@pytest.fixture(autouse=True)
def no_request_leaves(faulty, tmp_path):
    (tmp_path / "plugin/sitecustomize.py").write_text(STAY_ON_THIS_MACHINE, encoding="utf-8")
    yield
    assert not (tmp_path / "requests").exists()


@pytest.fixture(autouse=True)
def no_process_stays(tmp_path):
    yield
    processes = psutil.process_iter(["environ"])
    marked = [
        p for p in processes if (p.info["environ"] or {}).get("FAULTY_FOLDER") == str(tmp_path)
    ]
    assert psutil.wait_procs(set(marked) - {psutil.Process()}, timeout=10)[1] == []


def test_parquet_equals_the_plain_run(annotate, annotate_apart, faulty, write_notes):
    pq.write_table(pa.Table.from_pylist(write_notes(5500)), "notes.parquet")
    result = annotate_apart("notes.parquet -o ray.parquet --ray local --workers 2", faulty)
    assert result.returncode == 0, result.stderr
    loads = Path("loads").read_text(encoding="utf-8").split()
    # Once in the main process and once in each worker, for six batches.
    assert 2 <= len(loads) == len(set(loads)) <= 3
    annotate("notes.parquet -o plain.parquet")
    assert pq.read_table("ray.parquet") == pq.read_table("plain.parquet")


def test_resuming_with_a_worker_that_dies(annotate, annotate_apart, faulty, write_notes):
    write_notes(4500, n2500="DIE ONCE", n3100=["secret"], n3200="RAISE secret")
    Path("died").touch()
    annotate("notes.jsonl -o out.jsonl", model=faulty)
    plain = Path("out.jsonl").read_bytes()
    Path("out.jsonl.partial").write_bytes(plain[: len(plain) // 3])
    Path("out.jsonl").unlink()
    Path("died").unlink()

    result = annotate_apart("notes.jsonl -o out.jsonl --ray local --workers 2", faulty)
    assert result.returncode == 3, result.stderr
    assert Path("died").exists()
    assert Path("out.jsonl").read_bytes() == plain
    assert "line 3101" in result.stderr
    assert "line 3201" in result.stderr
    assert "secret" not in result.stdout + result.stderr

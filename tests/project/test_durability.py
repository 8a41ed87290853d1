"""Real processes that are killed, compete, or run out of disk."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter

import pytest

from skgraph_al.project import Project, StorageError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

# Answers each key from a start on, and prints it once the answer is acknowledged.
WRITER = """
import os, sys
from skgraph_al.project import Project
project = Project(sys.argv[1])
keys = sys.stdin.read().split()
os.write(1, b"ready\\n")
for key in keys:
    project.answer(key, False)
    os.write(1, f"{key}\\n".encode())
"""
SMALL_DISK = """
import resource, sys
from skgraph_al.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
main(sys.argv[2:])
"""


def reserve(project, n):
    pairs = [(number % 60, 0) for number in range(n)]
    return [each.question for each in project.store.reserve(pairs, "ann", 0, live=False)]


def start_writer(project):
    # -S: the store needs no installed package, and a hundred starts add up.
    root = os.path.dirname(sys.modules["skgraph_al"].__path__[0])
    command = [sys.executable, "-S", "-c", WRITER, project.folder]
    return subprocess.Popen(
        command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def feed(writer, keys):
    writer.stdin.write(" ".join(keys))
    writer.stdin.close()


def logged(project):
    with Project(project.folder) as reopened:
        assert reopened.store.db.value("PRAGMA integrity_check") == "ok"
        return Counter(key for (key,) in reopened.store.db.run("SELECT question FROM answers"))


def test_a_hundred_kills_lose_and_double_nothing(project):
    keys, rng, n_done = reserve(project, 5000), random.Random(0), 0
    # Kills are spread over the time of a few commits, however slow the disk is.
    start = time.perf_counter()
    for _ in range(5):
        reserve(project, 1)
    spread = 0.6 * (time.perf_counter() - start)
    for _ in range(100):
        with start_writer(project) as writer:
            # As a client would, each writer sends the unacknowledged answer again.
            feed(writer, keys[n_done : n_done + 50])
            assert writer.stdout.readline() == "ready\n"
            n_done += sum(bool(writer.stdout.readline()) for _ in range(rng.randrange(2)))
            time.sleep(rng.uniform(0, spread))
            writer.send_signal(signal.SIGKILL)
            n_done += len(writer.stdout.read().split())
        assert logged(project) in (Counter(keys[:n_done]), Counter(keys[: n_done + 1]))
    assert n_done > 0


def test_eight_writers_at_once(project):
    keys = reserve(project, 200)
    writers = [start_writer(project) for _ in range(8)]
    # Each answer is sent by two of them.
    for number, writer in enumerate(writers):
        feed(writer, keys[number % 4 :: 4])
    for writer in writers:
        with writer:
            assert len(writer.stdout.read().split()) == 51
    assert logged(project) == Counter(keys)


@pytest.mark.parametrize("room", ["none for the journal", "none to grow"])
def test_a_full_disk_leaves_the_project_intact(project, tmp_path, room):
    keys, file = reserve(project, 500), project.folder / "project.sqlite"
    project.answer(keys[0], False)
    (sheet := tmp_path / "s.csv").write_text(
        "\n".join(["question,answer", *(f"{k},no" for k in keys)])
    )
    limit = file.stat().st_size if room == "none to grow" else 0
    command = [sys.executable, "-B", "-c", SMALL_DISK, str(limit), "tell", project.folder, sheet]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "the disk is full" in result.stderr
    assert logged(project) == Counter(keys[:1])
    assert project.tell(sheet) == (499, 1, 0)


def test_a_failed_write_is_forgotten_by_the_open_project_too(project):
    keys, db = reserve(project, 500), project.store.db
    db.run(f"PRAGMA max_page_count = {db.value('PRAGMA page_count')}")

    def answer_all():
        with db.transaction():
            for key in keys:
                project.answer(key, False)
                project.answers("007")

    with pytest.raises(StorageError, match="the disk is full"):
        answer_all()
    assert project.status().n_answers == 0

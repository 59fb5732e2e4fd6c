"""Real processes: several workers, kills, a closed pipe and Ray."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from spacy_crf_ko import AnalyzeBatch
from spacy_crf_ko.jobs.local_ray import local_ray

pytestmark = pytest.mark.skipif(os.name != "posix", reason="signals and pipes are POSIX's")
FAULT = b"Left out: in.jsonl:41: not JSON"


def start(*arguments, python=sys.executable, **options):
    command = [python, "-m", "spacy_crf_ko", "analyze", "-f", "jsonl", "-q", *arguments]
    # A shell's background job ignores SIGINT, and so would its children.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def children(process, word):
    found = []
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            if word in " ".join(child.cmdline()):
                found.append(child)
    return found


@pytest.fixture
def single(analyze, sentences):
    """Writes 8 batches with one bad line to in.jsonl, and gives one process's result."""
    lines = [json.dumps({"n": n, "text": sentences[n] + " " * 9000}) for n in range(48)]
    lines[40] = "{"
    Path("in.jsonl").write_text("\n".join(lines))
    return analyze("-i", "in.jsonl", "-f", "jsonl", "-q", status=3)


def test_two_processes_write_what_one_does(single, plain_python):
    job = start("-i", "in.jsonl", "--jobs", "2", python=plain_python)
    output, told = job.communicate()
    assert (output, job.returncode) == (single.stdout_bytes, 3)
    assert FAULT in told


def test_a_closed_pipe_ends_quietly(single, plain_python):
    job = start("-i", "in.jsonl", python=plain_python)
    assert job.stdout.readline() == single.stdout_bytes.splitlines(keepends=True)[0]
    job.stdout.close()
    assert (job.stderr.read(), job.wait()) == (b"", 141)


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGINT", "SIGKILL", "a worker"])
def test_a_killed_job_leaves_no_output_and_no_worker(tmp_path, ending):
    job = start("-o", str(tmp_path / "out.jsonl"), "--jobs", "2", stdin=subprocess.PIPE)
    wait_for(lambda: len(children(job, "spawn_main")) == 2)
    workers = children(job, "spawn_main")
    time.sleep(1)  # until the parent waits for input
    if ending == "a worker":
        for worker in workers:
            worker.kill()
        job.stdin.write(b"a")
        job.stdin.close()
    else:
        job.send_signal(getattr(signal, ending))
    assert job.wait(timeout=180) != 0
    wait_for(lambda: not any(map(is_alive, workers)))
    told = job.stderr.read()
    assert b"Traceback" not in told
    assert (b"A worker ended" in told) == (ending == "a worker")
    left = [path.name[:9] for path in tmp_path.iterdir()]
    assert left == ([".partial-"] if ending == "SIGKILL" else [])


def test_ray_survives_a_killed_worker_and_stays_on_this_machine(single, sentences, monkeypatch):
    # Any HTTP request for another host would come here.
    proxy = socket.create_server(("127.0.0.1", 0))
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    with proxy, local_ray(num_cpus=1):
        import ray.data

        rows = [{"text": text} for text in sentences[:20]]
        pool = ray.data.ActorPoolStrategy(size=1)
        mapped = ray.data.from_items(rows, override_num_blocks=1).map_batches(AnalyzeBatch, compute=pool)
        assert mapped.take_all() == AnalyzeBatch()({"text": sentences[:20]}).to_pylist()

        address = ray.get_runtime_context().gcs_address
        job = start(
            "-i", "in.jsonl", "--ray", "-j", "1", env=os.environ | {"RAY_ADDRESS": address}, bufsize=0
        )
        begun = job.stdout.read(1)
        (actor,) = children(psutil.Process(), "_Actor")
        actor.kill()
        wait_for(lambda: not is_alive(actor))
        sockets = [
            s for child in children(psutil.Process(), "") if is_alive(child) for s in child.net_connections()
        ]
        rest, told = job.communicate()
        assert (begun + rest, job.returncode) == (single.stdout_bytes, 3)
        assert FAULT in told

        assert {s.laddr.ip.removeprefix("::ffff:") for s in sockets} - {"::1"} == {"127.0.0.1"}
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()

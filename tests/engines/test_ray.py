"""Two real Ray nodes on loopback, against the same work done in this process."""

import os
import secrets
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from core.context import Context, Listener
from core.corpora.collections import save_corpus
from core.culture.studies import load_records
from core.errors import LorelensError
from core.models.engine import ModelSpec, NeuronMask, Request
from core.models.pool import ModelPool
from core.neurons.benchmark import load_benchmark
from core.neurons.sets import load_neuron_set
from core.records import Record
from core.store.workspace import Workspace
from tests.engines.support import kill_tree
from tests.support import ROOT, free_port
from tests.tiny import tiny_model

RAY_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Keeps Ray on loopback, where it would otherwise look for the machine's outside address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


def needs_ray():
    # It is not imported yet, as it reads its settings when it is.
    if not find_spec("ray"):
        pytest.skip("needs the `ray` extra")


@pytest.fixture(scope="module")
def nodes():
    """They compute in float32. This process is set to bfloat16, so any work done here shows."""
    needs_ray()
    # Ray's sockets need a short path.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        for name, value in (RAY_SETTINGS | {"LORELENS_PRECISION": "bfloat16"}).items():
            patch.setenv(name, value)
        patch.setenv("RAY_TMPDIR", folder)
        process = subprocess.Popen(
            [sys.executable, "-m", "tests.engines.ray_nodes"],
            env=os.environ | {"LORELENS_PRECISION": "float32", "PYTHONPATH": str(ROOT)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        try:
            announced = next(line for line in process.stdout if line.startswith("address"))
            yield SimpleNamespace(
                address=announced.split()[1],
                kill_second=lambda: print(file=process.stdin, flush=True),
            )
        finally:
            kill_tree(process)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), intermediate_size=512)


@pytest.mark.slow
def test_commands_give_what_one_machine_gives(nodes, model, lorelens, tmp_path, monkeypatch):
    def run(folder, *options):
        tales = [Record(id=name, text=f"The {name} ran home.") for name in ("fox", "hen")]
        save_corpus(Workspace(folder), "two", tales)
        common = ["--model", model, "--name", "it", "--workspace", folder, *options]
        lorelens("neurons", "find", "--languages", "fr,ja", "--tokens", 700, *common)
        small = ["--limit", 2, "--max-tokens", 6, *common]
        lorelens("benchmark", "--languages", "fr,ja", *small)
        lorelens("study", "--corpus", "two", "--extractor", model, *small)
        saved = Workspace(folder)
        return load_neuron_set(saved, model), load_benchmark(saved, "it"), load_records(saved, "it")

    spread = run(tmp_path / "spread", "--ray", nodes.address)
    monkeypatch.setenv("LORELENS_PRECISION", "float32")
    assert spread == run(tmp_path / "alone")
    assert spread[1].provenance["precision"] == "float32"
    written = [record for record in spread[2].values() if record.model]
    assert [record.provenance["precision"] for record in written] == ["float32"] * 6


@pytest.mark.slow
def test_a_node_killed_midway_costs_nothing(nodes, model, workspace, monkeypatch, capsys):
    from core.cluster import context as cluster
    from core.cluster.actors import connect

    class Killer(Listener):
        def progress(self, progress):
            if progress.stage == "Writing" and progress.done and not killed:
                killed.append(progress.done)
                nodes.kill_second()

    def whose(numbers):
        assert context.models.fingerprint(spec)["precision"] == "float32"
        assert not hasattr(context, "workspace")
        context.listener.pause()
        return [(number, os.getpid()) for number in numbers]

    spec, killed, warnings = ModelSpec(name=model), [], []
    requests = [Request([{"role": "user", "content": f"Tale {n}"}], 40) for n in range(60)]
    monkeypatch.setitem(cluster.REQUESTS_A_BATCH, "local", 2)
    with connect(nodes.address, 1, warnings.append) as actors:
        context = cluster.ClusterContext(workspace, cluster.ClusterPool(actors), Killer())
        numbers, processes = zip(*context.cached("Numbering", 1, range(8), whose, 1), strict=True)
        assert numbers == tuple(range(8))
        assert len(set(processes) - {os.getpid()}) == 2

        foreign = Request(requests[0].messages, mask=NeuronMask("another", ((1,), ())))
        with pytest.raises(LorelensError, match=r"^On a Ray node: This mask was made for another"):
            context.generate("Refused", spec, [foreign])
        with monkeypatch.context() as patch, pytest.raises(LorelensError, match="differ in the"):
            patch.setattr(cluster, "_fingerprint", lambda spec: {"precision": os.getpid()})
            cluster.ClusterPool(actors).fingerprint(spec)

        replies = context.generate("Writing", spec, requests)
        assert context.on_cluster
        assert not context.models._loaded
    assert killed[0] < 60
    assert capsys.readouterr().out == ""
    assert warnings == ["lost a Ray actor; its work goes to the 1 left"]
    assert workspace.rows("SELECT count(*), count(DISTINCT key) FROM cache") == [(68, 68)]

    monkeypatch.setenv("LORELENS_PRECISION", "float32")
    alone = Context(workspace, ModelPool())
    assert alone.generate("Reading", spec, requests) == replies
    assert not alone.models._loaded
    assert alone.generate("Again", spec, requests, fresh=True) == replies


def test_copies_are_placed_by_gpus_or_else_one_to_a_node():
    needs_ray()
    from core.cluster.actors import placements

    def node(name, alive=True, **resources):
        return {"NodeID": name, "Alive": alive, "Resources": resources}

    plain = [node("head"), node("small", CPU=4), node("dead", False, CPU=8, GPU=8)]
    assert placements(plain, 1) == [("small", 4, 0)]
    mixed = [*plain, node("big", CPU=17, GPU=5), node("one", CPU=4, GPU=1)]
    assert placements(mixed, 2) == [("big", 8, 2), ("big", 8, 2)]
    assert placements(mixed, 8) == []


def test_an_address_with_no_cluster_is_one_message():
    needs_ray()
    from core.cluster.actors import connect

    for address in (f"127.0.0.1:{free_port()}", "local"):
        with pytest.raises(LorelensError, match="Cannot join a Ray"), connect(address, 1, print):
            pass

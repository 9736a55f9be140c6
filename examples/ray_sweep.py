"""Spreads tasks and seeds over a Ray cluster, a GPU each where there are any, and keeps each task's best run.

With RAY_ADDRESS set it joins that cluster. Otherwise it starts one that only this machine can reach.
"""

import os
import site
import tempfile
from pathlib import Path

import kinegraph as kg


def start_local_cluster(home: str) -> None:
    """On loopback, with no dashboard and no usage statistics."""
    # Even then Ray asks the clouds' metadata servers where it is, unless its home has this file.
    Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ.update(HOME=home, PYTHONUSERBASE=site.getuserbase(), RAY_USAGE_STATS_ENABLED="0")
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this keeps it to 127.0.0.1
    import ray  # which reads that

    ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1")


def attempt(task: kg.Task, seed: int) -> kg.Run:
    return kg.optimize(task, seed=seed, threads=1, progress=False)


def sweep(tasks: dict[str, kg.Task], seeds: range) -> dict[str, kg.Run]:
    import ray

    if not ray.is_initialized():
        ray.init(os.environ["RAY_ADDRESS"])
    remote = ray.remote(num_gpus=1 if ray.cluster_resources().get("GPU") else 0)(attempt)
    pending = {name: [remote.remote(task, seed) for seed in seeds] for name, task in tasks.items()}
    runs = {name: ray.get(results) for name, results in pending.items()}
    ray.shutdown()
    return {name: min(runs[name], key=lambda run: (not run.met, run.loss[-1])) for name in tasks}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if "RAY_ADDRESS" not in os.environ:
            start_local_cluster(folder)
        for name, run in sweep({name: kg.Task(name) for name in ("cartpole", "reach")}, range(3)).items():
            run.save(f"{name}.npz")
            print(f"{name}.npz: loss {run.loss[-1]:.4g}, {'met' if run.met else 'missed'}")

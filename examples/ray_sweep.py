"""Spreads tasks and seeds over a Ray cluster, a GPU each where there are any, and keeps each task's best run.

With RAY_ADDRESS set it joins that cluster. Otherwise it starts one that only this machine can reach.
"""

import os

# Ray reads these as it is imported.
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
if "RAY_ADDRESS" not in os.environ:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this keeps it to 127.0.0.1

import kinegraph as kg  # noqa: E402
import ray  # noqa: E402


def attempt(task: kg.Task, seed: int) -> kg.Run:
    return kg.optimize(task, seed=seed, threads=1, progress=False)


def sweep(tasks: dict[str, kg.Task], seeds: range) -> dict[str, kg.Run]:
    remote = ray.remote(num_gpus=1 if ray.cluster_resources().get("GPU") else 0)(attempt)
    pending = {name: [remote.remote(task, seed) for seed in seeds] for name, task in tasks.items()}
    return {
        name: min(ray.get(runs), key=lambda run: (not run.met, run.loss[-1]))
        for name, runs in pending.items()
    }


if __name__ == "__main__":
    if "RAY_ADDRESS" in os.environ:
        ray.init()
    else:
        ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1")
    for name, run in sweep({name: kg.Task(name) for name in ("cartpole", "reach")}, range(3)).items():
        run.save(f"{name}.npz")
        print(f"{name}.npz: loss {run.loss[-1]:.4g}, {'met' if run.met else 'missed'}")

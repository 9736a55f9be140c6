"""rsl_rl's PPO learns to swing the cart-pole up and balance it."""

from typing import Any

import kinegraph as kg
import torch
from rsl_rl.runners import OnPolicyRunner


def settings() -> dict[str, Any]:
    network = {"class_name": "MLPModel", "hidden_dims": [64, 64], "obs_normalization": True}
    return {
        "num_steps_per_env": 32,
        "save_interval": 1000,
        "obs_groups": {"actor": ["policy"], "critic": ["policy"]},
        "actor": network | {"distribution_cfg": {"class_name": "GaussianDistribution"}},
        "critic": network,
        "algorithm": {"class_name": "PPO", "entropy_coef": 0.005},
    }


def train(device: str = "auto", iterations: int = 200) -> float:
    """Gives the share of worlds whose pole stands after four seconds."""
    torch.manual_seed(0)
    # With lighter costs than the bundled ones, which keeps the returns small.
    task = kg.Task("cartpole", set={"term.hold.weight": 0.5, "term.still.weight": 0})
    env = kg.gymnasium.VectorEnv(task, 256, arrays="torch", autoreset_mode="SameStep", device=device)
    wrapped = kg.rsl_rl.VecEnv(env, seed=0)
    runner = OnPolicyRunner(wrapped, settings(), device=env.device)
    runner.learn(iterations, init_at_random_ep_len=True)

    policy = runner.get_inference_policy()
    with torch.inference_mode():
        env.reset(seed=1)
        for _ in range(200):
            wrapped.step(policy(wrapped.get_observations()))
    return float((env.qpos[:, 1].cos() > 0.98).float().mean())


if __name__ == "__main__":
    print(f"{train():.0%} of the poles stand")

"""Any task as an environment of rsl_rl."""

from typing import Any

import torch
from rsl_rl.env import VecEnv as _VecEnv
from tensordict import TensorDict
from torch import Tensor

from . import _checks
from .gymnasium import VectorEnv

__all__ = ["VecEnv"]


class VecEnv(_VecEnv):
    """Wraps a `kinegraph.gymnasium.VectorEnv` for rsl_rl's runners. Its one observation group is "policy".

    Args:
        env: Made with arrays="torch" and autoreset_mode="SameStep".
        seed: Of its random starts and pushes.
    """

    def __init__(self, env: VectorEnv, seed: int | None = None) -> None:
        self.env = _checks.instance("env", env, VectorEnv)
        observations, _ = env.reset(seed=seed)
        if not isinstance(observations, Tensor) or env.metadata["autoreset_mode"].value != "SameStep":
            raise ValueError("env must be made with arrays='torch' and autoreset_mode='SameStep'")
        self._dtype = observations.dtype
        self.num_envs, self.num_actions = env.num_envs, env._episodes.action_size
        self.max_episode_length = env.max_episode_steps
        self.device = torch.device(env.device)
        self.cfg = {"task": env.task.text, "num_envs": env.num_envs}

    @property
    def episode_length_buf(self) -> Tensor:
        return self.env._episodes.ages

    @episode_length_buf.setter
    def episode_length_buf(self, lengths: Tensor) -> None:
        self.env._episodes.ages = lengths.to(self.device, torch.int32).reshape(self.num_envs)

    def _grouped(self, observations: Tensor) -> TensorDict:
        return TensorDict({"policy": observations.float()}, batch_size=[self.num_envs])

    def get_observations(self) -> TensorDict:
        return self._grouped(self.env._episodes.observations)

    def step(self, actions: Tensor) -> tuple[TensorDict, Tensor, Tensor, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions.to(self._dtype))
        log = {f"/cost/{name}": costs for name, costs in info["costs"].items()}
        extras = {
            "time_outs": truncated,
            "final_obs": self._grouped(info["final_obs"]),
            "log": log | {"/failed_worlds": info["failed"].float().sum()},
        }
        return self._grouped(observations), rewards.float(), (terminated | truncated).long(), extras

"""Any task as a Gymnasium vector environment."""

from collections.abc import Mapping
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from ._arrays import Arrays
from ._device import Precision
from ._episodes import Episodes, TaskSource
from ._status import Status

__all__ = ["VectorEnv"]


class VectorEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """Worlds that each play episodes of a task, one action's interval a step.

    Observations, random starts and pushes are those of `kinegraph train`. Actions go from -1 to 1 over each
    actuator's reach, and are clipped. The reward is minus the interval's cost. An episode is terminated when
    a term passes its `limit`, and then pays that cost for all the future that the task's discount sees.
    A task with waypoints or terms that end early is played in time, and its last observation is the share
    of that time which has passed.

    A step's info has "costs" by term, and "failed" for a world that diverged, overflowed or got NaN for an
    action. That truncates its episode, and `status` has the cause.

    Args:
        task: A Task, or whatever that takes.
        num_envs: The number of worlds.
        params: First values of the fields that differ by world, as for `rollout`.
        arrays: With "torch", everything is a tensor on the device, and a step does not wait for it.
        autoreset_mode: Gymnasium's. With SAME_STEP, info["final_obs"] is an array of all worlds.
        device: As for Model, and so are the rest.
    """

    status: Status[Any]
    """Of the last step."""

    def __init__(
        self,
        task: TaskSource,
        num_envs: int,
        *,
        params: Mapping[str, Any] | None = None,
        arrays: Literal["numpy", "torch"] = "numpy",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        device: str | None = None,
        precision: Precision | None = None,
        threads: int | None = None,
        contact_capacity: int | None = None,
    ) -> None:
        library = Arrays
        if arrays == "torch":
            from .torch import DetachedTensors

            library = DetachedTensors
        elif arrays != "numpy":
            raise ValueError(f"arrays is {arrays!r}; expected 'numpy' or 'torch'")
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode), "render_modes": []}
        self._episodes = episodes = Episodes(
            library, task, num_envs, params, device, precision, threads, contact_capacity
        )
        self._ended: Any = None
        self.task, self.num_envs, self.max_episode_steps = episodes.task, episodes.worlds, episodes.length
        self.device, dtype = episodes.arrays.place.device, episodes.arrays.place.dtype.type
        self.single_observation_space = Box(-np.inf, np.inf, (episodes.observation_size,), dtype)
        self.single_action_space = Box(-1, 1, (episodes.action_size,), dtype)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a VectorEnv has no support for copying or pickling; keep its task")

    @property
    def params(self) -> dict[str, Any]:
        """Live arrays with a row a world. Write to them between steps, as for worlds whose episodes end."""
        return self._episodes.params

    @property
    def qpos(self) -> Any:
        """[num_envs, nq], of the present states."""
        return self._episodes.rows[:, : self.task.model.nq]

    @property
    def qvel(self) -> Any:
        """[num_envs, nv], of the present states."""
        model = self.task.model
        return self._episodes.rows[:, model.nq : model.nq + model.nv]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Starts every episode afresh, or those of options["reset_mask"]."""
        super().reset(seed=seed)
        episodes, mask = self._episodes, (options or {}).get("reset_mask")
        if mask is not None and self._ended is None:
            raise gymnasium.error.ResetNeeded("the first reset must be of all worlds")
        episodes.begin(self.np_random, mask)
        if mask is None:
            self._ended = episodes.arrays.zeros((self.num_envs,), "bool")
        else:
            self._ended = self._ended & ~episodes.arrays.convert("reset_mask", mask, "bool")
        return episodes.observations, {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """From [num_envs, actions], gives observations, rewards, terminated, truncated and info."""
        if self._ended is None:
            raise gymnasium.error.ResetNeeded("call reset before the first step")
        episodes, where = self._episodes, self._episodes.arrays.where
        rewards, costs, terminated, truncated, self.status = episodes.step(self.np_random, actions)
        failed, info = ~self.status.ok, {}
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            episodes.begin(self.np_random, self._ended)
            playing = ~self._ended
            rewards, costs = where(playing, rewards, 0), where(playing[:, None], costs, 0)
            terminated, truncated, failed = terminated & playing, truncated & playing, failed & playing
        self._ended = terminated | truncated
        if self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
            info = {"final_obs": episodes.observations, "_final_obs": self._ended}
            episodes.begin(self.np_random, self._ended)
        info |= {"costs": {name: costs[:, i] for i, name in enumerate(episodes.terms)}, "failed": failed}
        return episodes.observations, rewards, terminated, truncated, info

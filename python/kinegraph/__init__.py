"""MuJoCo's physics with exact gradients, on the GPU and the CPU.

    import kinegraph as kg
    model = kg.Model("robot.xml")
    out = kg.rollout(model, qpos, qvel, ctrl)

`kg.torch` and `kg.jax` have the same call, differentiable. They, `kg.gymnasium` and `kg.rsl_rl` import their
libraries when they are first used. The manual is docs/python.md.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from ._batch import Batch
from ._core import InputError
from ._core import version as __version__
from ._device import devices
from ._identify import Estimate, Fit, FitError, FitProgress, identify
from ._model import FIELDS, Model
from ._optimize import Interrupted, Progress, optimize, train
from ._rollout import Jacobians, Rollout, jacobians, rollout
from ._run import Outcome, Run, Verification
from ._status import SimulationError, SimulationWarning, Status
from ._task import Task, TaskOptions, bundled_tasks
from ._view import view

__all__ = [
    "FIELDS",
    "Batch",
    "Estimate",
    "Fit",
    "FitError",
    "FitProgress",
    "InputError",
    "Interrupted",
    "Jacobians",
    "Model",
    "Outcome",
    "Progress",
    "Rollout",
    "Run",
    "SimulationError",
    "SimulationWarning",
    "Status",
    "Task",
    "TaskOptions",
    "Verification",
    "__version__",
    "bundled_tasks",
    "devices",
    "identify",
    "jacobians",
    "optimize",
    "rollout",
    "train",
    "view",
]

if TYPE_CHECKING:
    from . import gymnasium as gymnasium
    from . import jax as jax
    from . import rsl_rl as rsl_rl
    from . import torch as torch
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in ("torch", "jax", "gymnasium", "rsl_rl"):
            raise AttributeError(f"module 'kinegraph' has no attribute {name!r}")
        return importlib.import_module(f".{name}", __name__)

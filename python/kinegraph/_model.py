"""A compiled robot on a device."""

import json
import os
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from . import _checks, _core
from ._device import Place, Precision, Runner, choose_f64, find_device, thread_count
from ._spec import Spec, files_of

FIELDS: tuple[str, ...] = tuple(_core.field_names)
"""The fields that may differ by world, and have gradients."""

type Integrator = Literal["euler", "rk4", "implicit", "implicitfast"]
type StoredModel = tuple[bytes, list[tuple[bytes, bytes]], str]
type Floats = NDArray[np.float64]

_WHOLE_NUMBERS = (
    *("id", "adr", "num", "type", "dim", "group", "priority", "conaffinity", "geom1", "geom2"),
    *("signature", "history", "integrator", "cone", "mix"),
)
_FLAGS = ("limited", "active0", "actearly", "actgravcomp")
_WIDTHS = {"actuator_gainprm": 10, "actuator_biasprm": 10, "geom_friction": 3, "actuator_ctrlrange": 2}


class Model:
    """A robot, compiled for one device and precision.

    Its sizes and arrays have the names, shapes and units of MuJoCo's mjModel, as `model.nq` and
    `model.body_mass`; `dir(model)` lists them. The arrays are read-only: give other values to a rollout as
    `params`. Names are in lists such as `model.jnt_name`. A model pickles with all its files.

    Args:
        source: The path of an MJCF or URDF file, the text of one, or a `mujoco.MjSpec`.
            "bundled:/robots/cartpole.xml" and the like name the bundled robots.
        device: "auto" for the first GPU or else the CPU, "cpu", "cuda" or "cuda:N".
        precision: "f32" or "f64". By default f32, unless the model needs f64, which gives a warning.
        assets: The bytes of files that the text names, by path. Others are read from the disk.
        floating: Gives a URDF robot a free base and a floor.
        integrator: Replaces the model's.
        threads: For the CPU; by default one a core.
        contact_capacity: The most contacts of one world at one step. By default it is estimated, and grows
            whenever the host sees a rollout overflow.
        gripping: A promise that `params` keep friction well above zero, about 0.02 in f32, which allows
            faster kernels. A world that breaks it is refused.

    Raises:
        InputError: For a mistake in the model, with its file and line, or for a device that is not there.
    """

    nq: int
    nv: int
    nu: int
    na: int
    nbody: int
    njnt: int
    ngeom: int
    nmocap: int
    nsensordata: int
    nhistory: int
    """The number of earlier controls that a state holds for delayed actuators."""
    timestep: float
    qpos0: Floats
    mocap_pos: Floats
    mocap_quat: Floats
    body_mass: Floats
    body_ipos: Floats
    body_inertia: Floats
    dof_armature: Floats
    dof_damping: Floats
    dof_frictionloss: Floats
    jnt_stiffness: Floats
    geom_friction: Floats
    actuator_gainprm: Floats
    actuator_biasprm: Floats
    actuator_ctrlrange: Floats

    def __init__(
        self,
        source: str | os.PathLike[str] | Spec,
        device: str = "auto",
        precision: Precision | None = None,
        *,
        assets: Mapping[str, bytes] | None = None,
        floating: bool = False,
        integrator: Integrator | None = None,
        threads: int | None = None,
        contact_capacity: int | None = None,
        gripping: bool = False,
    ) -> None:
        compiled = _compile(source, assets or {}, bool(floating))
        if integrator is not None:
            compiled = compiled.with_integrator(_checks.instance("integrator", integrator, str))
        for warning in compiled.warnings():
            _checks.warn(warning)
        self._adopt(compiled, device, precision, threads, contact_capacity, bool(gripping))
        _ = self._place  # a device that is not there is an error now

    @classmethod
    def _of(cls, compiled: _core.CompiledModel, *settings: Any) -> Self:
        model = cls.__new__(cls)
        model._adopt(compiled, *settings)
        return model

    def _adopt(
        self,
        compiled: _core.CompiledModel,
        device: str = "auto",
        precision: Precision | None = None,
        threads: int | None = None,
        contact_capacity: int | None = None,
        gripping: bool = False,
    ) -> None:
        self._compiled = compiled
        self._asked = (device, precision, threads, contact_capacity, gripping)
        self._gripping = gripping
        vars(self).update(_fields_of(compiled))
        self._constants: dict[object, Any] = {}

    @cached_property
    def _place(self) -> Place:
        device, precision, threads, *_ = self._asked
        f64 = choose_f64(self._compiled, precision, self.qpos0.tolist())
        place = Place(find_device(device), thread_count(threads), f64)
        opening = partial(_core.rollout_engine, self._compiled, place.number, place.threads, f64)
        self._opened = Runner(opening, self._asked[3])
        return place

    @property
    def _runner(self) -> Runner:
        _ = self._place
        return self._opened

    @property
    def device(self) -> str:
        """Where it runs: "cpu" or "cuda:N"."""
        return self._place.device

    @property
    def precision(self) -> Precision:
        return "f64" if self._place.f64 else "f32"

    @property
    def dtype(self) -> np.dtype[np.floating]:
        """Of the arrays that go in and out."""
        return self._place.dtype

    @property
    def contact_capacity(self) -> int:
        """The room that a world has for contacts at one step."""
        return self._runner.capacity

    def sensor(self, name: str) -> slice:
        """A sensor's columns of `sensordata`."""
        if name not in self.sensor_name:
            hint = _checks.suggestion(name, self.sensor_name) if self.sensor_name else "it has none at all"
            raise KeyError(f"the model has no sensor {name!r}; {hint}")
        index = self.sensor_name.index(name)
        return slice(int(self.sensor_adr[index]), int(self.sensor_adr[index] + self.sensor_dim[index]))

    def __getattr__(self, name: str) -> Any:
        """The arrays that are not declared above are instance attributes too; this gives them a type."""
        raise AttributeError(f"'Model' object has no attribute {name!r}", name=name, obj=self)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"a Model cannot change, so {name} cannot be set; rollouts take `params`")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (store(self._compiled), self._asked)

    def __repr__(self) -> str:
        sizes = f"nq={self.nq}, nv={self.nv}, nu={self.nu}"
        return f"<Model {self.name!r}: {sizes}, on {self.device} in {self.precision}>"


def store(compiled: _core.CompiledModel) -> StoredModel:
    return *compiled.files(), compiled.integrator()


def restore(stored: StoredModel) -> _core.CompiledModel:
    path, files, integrator = stored
    return _core.compile(path, files, False, False).with_integrator(integrator)


def _restored(stored: StoredModel, settings: tuple[Any, ...]) -> Model:
    return Model._of(restore(stored), *settings)


def _compile(source: object, assets: Mapping[str, bytes], floating: bool) -> _core.CompiledModel:
    if hasattr(source, "to_xml"):
        path, files = "model.xml", files_of(source)
    elif isinstance(source, str) and source.lstrip("\ufeff \t\r\n").startswith("<"):
        path, files = "model.xml", {"model.xml": source.encode()}
    elif isinstance(source, (str, os.PathLike)):
        path, files = os.fsdecode(source), {}
    else:
        raise TypeError(f"source is of type {type(source).__name__}; expected a path, XML text or an MjSpec")
    for name, data in assets.items():
        files[os.path.join(os.path.dirname(path), name)] = _checks.instance(f"assets[{name!r}]", data, bytes)
    given = [(os.fsencode(name), data) for name, data in files.items()]
    return _core.compile(os.fsencode(path), given, True, floating)


def _fields_of(compiled: _core.CompiledModel) -> dict[str, Any]:
    fields = json.loads(compiled.json())
    sensors, poses = compiled.sensors(), np.reshape(compiled.mocap_poses(), (-1, 7))
    for column, name in enumerate(("sensor_name", "sensor_adr", "sensor_dim")):
        fields[name] = [sensor[column] for sensor in sensors]
    fields |= {"mocap_pos": poses[:, :3], "mocap_quat": poses[:, 3:]}
    fields = {name: _typed(name, value) for name, value in fields.items()}
    return fields | {
        "name": compiled.name(),
        "nmocap": len(poses),
        "nhistory": compiled.history_size(),
        "timestep": fields["opt_timestep"],
    }


def _typed(name: str, value: Any) -> Any:
    if name.endswith("_name"):
        return tuple(value)
    whole = name.endswith(_WHOLE_NUMBERS) and name != "geom_fluid" or "_" not in name and name[0] == "n"
    array = np.array(value, bool if name.endswith(_FLAGS) else np.int32 if whole else np.float64)
    if name in _WIDTHS:
        array = array.reshape(-1, _WIDTHS[name])
    array.flags.writeable = False
    return array if array.ndim else array.item()

"""KINEGRAPH_DEVICE names the device that the tests run on; the CPU by default."""

import os
import runpy
import signal
from pathlib import Path

import kinegraph as kg
import numpy as np

# A shell starts its background jobs with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

DEVICE = os.environ.get("KINEGRAPH_DEVICE", "cpu")
ROOT = Path(__file__).resolve().parents[2]

# A box that lies on the floor, with a ball joint, a servo with a filter, a delayed motor and a mocap body.
CRAWLER = """
<mujoco model="crawler">
  <option timestep="0.004"/>
  <default><joint damping="0.05" armature="0.01"/><geom friction="0.7"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body name="pusher" mocap="true" pos="-0.135 0 0.05"><geom size="0.04"/></body>
    <body name="trunk" pos="0 0 0.0485">
      <freejoint/>
      <geom type="capsule" fromto="-0.05 0 0 0.1 0 0" size="0.05"/>
      <site name="imu"/>
      <body name="arm" pos="0.2 0 0">
        <joint name="shoulder" type="ball" stiffness="0.3"/>
        <geom type="capsule" fromto="0 0 0 0.1 0.05 0" size="0.03"/>
        <body name="hand" pos="0.1 0.05 0">
          <joint name="wrist" axis="0 1 0" frictionloss="0.01" stiffness="0.1"/>
          <geom pos="0.08 0 -0.02" size="0.03"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="wrist" joint="wrist" kp="2" timeconst="0.02"/>
    <motor name="shoulder" joint="shoulder" gear="0 0.3 0.1" delay="0.008" nsample="3"/>
  </actuator>
  <sensor>
    <accelerometer name="accelerometer" site="imu"/>
    <jointvel name="late" joint="wrist" delay="0.006" nsample="4" interp="linear"/>
    <framepos name="hand" objtype="xbody" objname="hand"/>
  </sensor>
</mujoco>"""

# Its velocity passes every bound within a few steps of a large control.
ROCKET = """
<mujoco><worldbody><body><joint name="x" type="slide"/><geom size="0.1" mass="1e-3"/></body></worldbody>
<actuator><motor joint="x"/></actuator></mujoco>"""


def crawler(**options):
    return kg.Model(CRAWLER, DEVICE, **{"precision": "f64"} | options)


def inputs(model, worlds=2, steps=4, seed=0):
    """A first state near qpos0, whose quaternions are not of unit length, and controls."""
    random = np.random.default_rng(seed)
    return (
        (model.qpos0 + 1e-3 * random.standard_normal((worlds, model.nq))).astype(model.dtype),
        (0.1 * random.standard_normal((worlds, model.nv))).astype(model.dtype),
        random.uniform(-0.5, 0.5, (worlds, steps, model.nu)).astype(model.dtype),
    )


def scaled(model, factors):
    """Parameters that stay physical, for differences too: each field times a factor [worlds, 10]."""
    return lambda convert: {
        name: convert(getattr(model, name)) * factors[:, i].reshape(-1, *[1] * getattr(model, name).ndim)
        for i, name in enumerate(kg.FIELDS)
    }


def example(name):
    return runpy.run_path(str(ROOT / "examples" / name))

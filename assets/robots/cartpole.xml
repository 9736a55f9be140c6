<mujoco model="Cart-pole">
  <compiler angle="radian"/>
  <option timestep="0.01"/>

  <asset>
    <material name="shell" rgba="0.92 0.93 0.95 1" specular="0.6" shininess="0.7"/>
    <material name="accent" rgba="0.95 0.45 0.15 1" specular="0.5" shininess="0.6"/>
    <material name="frame" rgba="0.2 0.22 0.26 1" specular="0.3" shininess="0.4"/>
    <material name="ground" rgba="0.5 0.52 0.56 1" specular="0"/>
  </asset>

  <default>
    <geom contype="0" conaffinity="0" material="frame"/>
  </default>

  <worldbody>
    <light pos="0 -2 4" dir="0 0.5 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" material="ground"/>
    <geom name="rail" type="capsule" fromto="-1.7 0 0.9 1.7 0 0.9" size="0.02"/>
    <geom type="capsule" fromto="-1.7 0 0 -1.7 0 0.9" size="0.035"/>
    <geom type="capsule" fromto="1.7 0 0 1.7 0 0.9" size="0.035"/>
    <body name="cart" pos="0 0 0.9">
      <joint name="slide" type="slide" axis="1 0 0" range="-1.5 1.5" damping="0.05"/>
      <geom type="box" size="0.16 0.06 0.07" mass="1" material="shell"/>
      <geom type="cylinder" fromto="0 -0.06 0 0 -0.13 0" size="0.04" mass="0"/>
      <body name="pole" pos="0 -0.1 0">
        <joint name="hinge" axis="0 1 0" damping="0.001"/>
        <geom type="capsule" fromto="0 0 0 0 0 0.7" size="0.018" mass="0.08" material="shell"/>
        <geom type="sphere" pos="0 0 0.7" size="0.055" mass="0.07" material="accent"/>
        <site name="tip" pos="0 0 0.7"/>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor name="slide" joint="slide" gear="12" ctrlrange="-1 1"/>
  </actuator>

  <keyframe>
    <key name="hanging" qpos="0 3.14159265"/>
    <key name="upright" qpos="0 0"/>
  </keyframe>
</mujoco>

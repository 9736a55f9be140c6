<mujoco model="Acrobot">
  <compiler angle="radian"/>
  <option timestep="0.01"/>

  <asset>
    <material name="shell" rgba="0.92 0.93 0.95 1" specular="0.6" shininess="0.7"/>
    <material name="accent" rgba="0.55 0.35 0.85 1" specular="0.5" shininess="0.6"/>
    <material name="frame" rgba="0.2 0.22 0.26 1" specular="0.3" shininess="0.4"/>
    <material name="ground" rgba="0.5 0.52 0.56 1" specular="0"/>
  </asset>

  <default>
    <geom type="capsule" contype="0" conaffinity="0" material="frame"/>
    <joint axis="0 1 0" damping="0.02"/>
  </default>

  <worldbody>
    <light pos="0 -2 4" dir="0 0.5 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" material="ground"/>
    <geom fromto="-0.35 0.3 0 0 0.2 1.25" size="0.025"/>
    <geom fromto="0.35 0.3 0 0 0.2 1.25" size="0.025"/>
    <geom type="cylinder" fromto="0 0.24 1.25 0 -0.04 1.25" size="0.045"/>
    <body name="upper_arm" pos="0 0 1.25">
      <joint name="shoulder"/>
      <geom fromto="0 0 0 0 0 0.5" size="0.032" mass="0.7" material="shell"/>
      <body name="forearm" pos="0 -0.07 0.5">
        <joint name="elbow" armature="0.01"/>
        <geom type="cylinder" fromto="0 0.11 0 0 -0.04 0" size="0.05" mass="0.2"/>
        <geom fromto="0 0 0 0 0 0.58" size="0.025" mass="0.4" material="shell"/>
        <geom type="sphere" pos="0 0 0.58" size="0.055" mass="0.2" material="accent"/>
        <site name="tip" pos="0 0 0.58"/>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor name="elbow" joint="elbow" gear="2.5" ctrlrange="-1 1"/>
  </actuator>

  <keyframe>
    <key name="hanging" qpos="3.14159265 0"/>
    <key name="upright" qpos="0 0"/>
  </keyframe>
</mujoco>

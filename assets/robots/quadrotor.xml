<mujoco model="Quadrotor">
  <compiler angle="radian"/>
  <option timestep="0.01"/>

  <asset>
    <material name="shell" rgba="0.92 0.93 0.95 1" specular="0.6" shininess="0.7"/>
    <material name="accent" rgba="0.9 0.25 0.3 1" specular="0.5" shininess="0.6"/>
    <material name="frame" rgba="0.2 0.22 0.26 1" specular="0.3" shininess="0.4"/>
    <material name="ground" rgba="0.5 0.52 0.56 1" specular="0"/>
  </asset>

  <default>
    <geom type="capsule" contype="0" conaffinity="0" material="frame"/>
    <site size="0.004"/>
    <motor ctrlrange="0 6"/>
    <default class="rotor">
      <geom type="cylinder" size="0.085 0.002" mass="0" material="accent"/>
    </default>
    <default class="waypoint">
      <geom type="sphere" size="0.04" rgba="0.2 0.7 0.4 1"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 -2 4" dir="0 0.5 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" material="ground"/>
    <geom class="waypoint" pos="1.2 0.8 1.4"/>
    <geom class="waypoint" pos="2.4 -0.6 0.8"/>
    <geom class="waypoint" pos="0.8 -1 1.6"/>
    <body name="hull" pos="0 0 0.5">
      <freejoint name="root"/>
      <geom name="hull" fromto="-0.05 0 0 0.05 0 0" size="0.045" mass="0.6" contype="1" material="shell"/>
      <geom type="sphere" pos="0.085 0 -0.008" size="0.022" mass="0"/>
      <geom fromto="-0.13 -0.13 0.01 0.13 0.13 0.01" size="0.01" mass="0.08"/>
      <geom fromto="-0.13 0.13 0.01 0.13 -0.13 0.01" size="0.01" mass="0.08"/>
      <geom type="cylinder" pos="0.13 0.13 0.015" size="0.018 0.02" mass="0.06"/>
      <geom class="rotor" pos="0.13 0.13 0.04"/>
      <site name="front_left" pos="0.13 0.13 0.04"/>
      <geom type="cylinder" pos="0.13 -0.13 0.015" size="0.018 0.02" mass="0.06"/>
      <geom class="rotor" pos="0.13 -0.13 0.04"/>
      <site name="front_right" pos="0.13 -0.13 0.04"/>
      <geom type="cylinder" pos="-0.13 -0.13 0.015" size="0.018 0.02" mass="0.06"/>
      <geom class="rotor" pos="-0.13 -0.13 0.04"/>
      <site name="back_right" pos="-0.13 -0.13 0.04"/>
      <geom type="cylinder" pos="-0.13 0.13 0.015" size="0.018 0.02" mass="0.06"/>
      <geom class="rotor" pos="-0.13 0.13 0.04"/>
      <site name="back_left" pos="-0.13 0.13 0.04"/>
    </body>
  </worldbody>

  <actuator>
    <motor name="front_left" site="front_left" gear="0 0 1 0 0 0.02"/>
    <motor name="front_right" site="front_right" gear="0 0 1 0 0 -0.02"/>
    <motor name="back_right" site="back_right" gear="0 0 1 0 0 0.02"/>
    <motor name="back_left" site="back_left" gear="0 0 1 0 0 -0.02"/>
  </actuator>

  <keyframe>
    <key name="hover" qpos="0 0 0.5 1 0 0 0" ctrl="2.4525 2.4525 2.4525 2.4525"/>
  </keyframe>
</mujoco>

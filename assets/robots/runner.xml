<mujoco model="Runner">
  <compiler angle="radian"/>
  <option timestep="0.01"/>

  <asset>
    <material name="shell" rgba="0.92 0.93 0.95 1" specular="0.6" shininess="0.7"/>
    <material name="accent" rgba="0.95 0.45 0.15 1" specular="0.5" shininess="0.6"/>
    <material name="frame" rgba="0.2 0.22 0.26 1" specular="0.3" shininess="0.4"/>
    <material name="ground" rgba="0.5 0.52 0.56 1" specular="0"/>
  </asset>

  <default>
    <geom type="capsule" contype="1" conaffinity="0" friction="0.8" solimp="0.1 0.9 0.01" material="shell"/>
    <motor ctrlrange="-1 1"/>
    <default class="leg">
      <joint axis="0 1 0" armature="0.06" damping="2" stiffness="60" solimplimit="0 0.9 0.03"/>
    </default>
    <default class="trim">
      <geom contype="0" mass="0" material="frame"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 -2 4" dir="0 0.5 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" material="ground"/>
    <body name="torso" pos="0 0 0.6">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <joint name="pitch" axis="0 1 0"/>
      <geom name="spine" fromto="-0.38 0 0 0.36 0 0" size="0.065" mass="5"/>
      <geom name="head" fromto="0.54 0 0.15 0.64 0 0.12" size="0.05" mass="0.6" material="accent"/>
      <geom class="trim" fromto="0.14 0 -0.005 0.33 0 0" size="0.088" material="accent"/>
      <geom class="trim" fromto="0.38 0 0.02 0.53 0 0.14" size="0.032"/>
      <geom class="trim" fromto="-0.42 0 0.02 -0.7 0 0.14" size="0.014"/>
      <body name="back_thigh" pos="-0.38 0 0" childclass="leg">
        <joint name="back_hip" range="-0.8 1" stiffness="120" damping="4"/>
        <geom class="trim" type="cylinder" fromto="0 -0.075 0 0 0.075 0" size="0.06"/>
        <geom fromto="0 0 0 0.13 0 -0.21" size="0.042" mass="1.1"/>
        <body name="back_shin" pos="0.13 0 -0.21">
          <joint name="back_knee" range="-0.8 0.8" stiffness="100" damping="3"/>
          <geom class="trim" type="cylinder" fromto="0 -0.048 0 0 0.048 0" size="0.04"/>
          <geom fromto="0 0 0 -0.19 0 -0.16" size="0.03" mass="0.8"/>
          <body name="back_foot" pos="-0.19 0 -0.16">
            <joint name="back_ankle" range="-0.7 0.7"/>
            <geom class="trim" type="cylinder" fromto="0 -0.036 0 0 0.036 0" size="0.032"/>
            <geom name="back_foot" fromto="0 0 0 0.04 0 -0.2" size="0.026" mass="0.5" material="accent"/>
          </body>
        </body>
      </body>
      <body name="front_thigh" pos="0.34 0 0" childclass="leg">
        <joint name="front_hip" range="-1 0.8" stiffness="100" damping="3.5"/>
        <geom class="trim" type="cylinder" fromto="0 -0.095 0 0 0.095 0" size="0.055"/>
        <geom fromto="0 0 0 -0.11 0 -0.22" size="0.038" mass="1"/>
        <body name="front_shin" pos="-0.11 0 -0.22">
          <joint name="front_knee" range="-1.1 0.8" stiffness="80" damping="2.5"/>
          <geom class="trim" type="cylinder" fromto="0 -0.044 0 0 0.044 0" size="0.037"/>
          <geom fromto="0 0 0 0.09 0 -0.21" size="0.028" mass="0.7"/>
          <body name="front_foot" pos="0.09 0 -0.21">
            <joint name="front_ankle" range="-0.6 0.6" stiffness="40" damping="1.2"/>
            <geom class="trim" type="cylinder" fromto="0 -0.034 0 0 0.034 0" size="0.03"/>
            <geom name="front_foot" fromto="0 0 0 0.05 0 -0.14" size="0.026" mass="0.4" material="accent"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor name="back_hip" joint="back_hip" gear="80"/>
    <motor name="back_knee" joint="back_knee" gear="60"/>
    <motor name="back_ankle" joint="back_ankle" gear="35"/>
    <motor name="front_hip" joint="front_hip" gear="70"/>
    <motor name="front_knee" joint="front_knee" gear="45"/>
    <motor name="front_ankle" joint="front_ankle" gear="20"/>
  </actuator>
</mujoco>

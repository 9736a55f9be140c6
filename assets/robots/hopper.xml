<mujoco model="Hopper">
  <compiler angle="radian"/>
  <option timestep="0.01"/>

  <asset>
    <material name="shell" rgba="0.92 0.93 0.95 1" specular="0.6" shininess="0.7"/>
    <material name="accent" rgba="0.2 0.7 0.4 1" specular="0.5" shininess="0.6"/>
    <material name="frame" rgba="0.2 0.22 0.26 1" specular="0.3" shininess="0.4"/>
    <material name="ground" rgba="0.5 0.52 0.56 1" specular="0"/>
  </asset>

  <default>
    <geom type="capsule" contype="1" conaffinity="0" friction="1.2" solimp="0.1 0.95 0.01" material="shell"/>
    <motor ctrlrange="-1 1"/>
    <default class="leg">
      <joint axis="0 1 0" armature="0.15" damping="1.5" solimplimit="0 0.9 0.03"/>
    </default>
    <default class="trim">
      <geom contype="0" mass="0" material="frame"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 -2 4" dir="0 0.5 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" material="ground"/>
    <body name="torso" pos="0 0 0.83">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <joint name="pitch" axis="0 1 0"/>
      <geom name="trunk" fromto="-0.1 0 -0.02 0.12 0 0.06" size="0.11" mass="4.5"/>
      <geom name="head" fromto="0.26 0 0.25 0.34 0 0.23" size="0.055" mass="0.5" material="accent"/>
      <geom name="tail" fromto="-0.18 0 -0.03 -0.55 0 0.03" size="0.025" mass="0.6" material="accent"/>
      <geom class="trim" fromto="0.16 0 0.1 0.25 0 0.23" size="0.03"/>
      <body name="thigh" pos="0 0 -0.1" childclass="leg">
        <joint name="hip" range="-0.9 1"/>
        <geom class="trim" type="cylinder" fromto="0 -0.085 0 0 0.085 0" size="0.06"/>
        <geom fromto="0 0 0 0.16 0 -0.32" size="0.045" mass="1.4"/>
        <body name="shin" pos="0.16 0 -0.32">
          <joint name="knee" range="-0.7 1.2"/>
          <geom class="trim" type="cylinder" fromto="0 -0.052 0 0 0.052 0" size="0.045"/>
          <geom fromto="0 0 0 -0.22 0 -0.38" size="0.03" mass="0.9"/>
          <body name="foot" pos="-0.22 0 -0.38">
            <joint name="ankle" range="-0.7 0.9"/>
            <geom name="foot" fromto="-0.04 0 0 0.2 0 0" size="0.03" mass="0.5" material="accent"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor name="hip" joint="hip" gear="70"/>
    <motor name="knee" joint="knee" gear="90"/>
    <motor name="ankle" joint="ankle" gear="50"/>
  </actuator>
</mujoco>

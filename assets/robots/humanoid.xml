<mujoco model="Humanoid">
  <compiler angle="radian"/>
  <option timestep="0.01"/>

  <asset>
    <material name="shell" rgba="0.92 0.93 0.95 1" specular="0.6" shininess="0.7"/>
    <material name="accent" rgba="0.95 0.45 0.15 1" specular="0.5" shininess="0.6"/>
    <material name="frame" rgba="0.2 0.22 0.26 1" specular="0.3" shininess="0.4"/>
    <material name="ground" rgba="0.5 0.52 0.56 1" specular="0"/>
  </asset>

  <default>
    <geom type="capsule" contype="1" conaffinity="0" friction="1" solimp="0.1 0.95 0.01" material="shell"/>
    <motor ctrlrange="-1 1"/>
    <default class="trim">
      <geom contype="0" mass="0" material="frame"/>
    </default>
    <default class="limb">
      <joint axis="0 1 0" armature="0.05" damping="1.5" solimplimit="0 0.9 0.03"/>
    </default>
    <default class="sole">
      <geom size="0.025" mass="0.3" material="accent"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 -2 4" dir="0 0.5 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" material="ground"/>
    <body name="pelvis" pos="0 0 0.845">
      <freejoint name="root"/>
      <geom name="pelvis" fromto="0 -0.055 0 0 0.055 0" size="0.08" mass="5"/>
      <body name="chest" pos="0 0 0.08" childclass="limb">
        <joint name="waist" axis="0 0 1" range="-0.7 0.7"/>
        <geom class="trim" fromto="0 0 0 0 0 0.1" size="0.062"/>
        <geom fromto="0 -0.025 0.15 0 0.025 0.15" size="0.085" mass="4" contype="0"/>
        <geom name="chest" fromto="0 -0.06 0.24 0 0.06 0.24" size="0.098" mass="8"/>
        <geom class="trim" type="cylinder" fromto="0.08 0 0.24 0.102 0 0.24" size="0.032" material="accent"/>
        <geom class="trim" fromto="0 0 0.32 0.005 0 0.4" size="0.032"/>
        <geom name="head" type="sphere" pos="0.01 0 0.46" size="0.088" mass="2"/>
        <geom class="trim" fromto="0.062 -0.028 0.47 0.062 0.028 0.47" size="0.04"/>
        <body name="left_arm" pos="0 0.19 0.27">
          <joint name="left_shoulder" range="-2.2 1.2"/>
          <geom class="trim" type="sphere" size="0.052"/>
          <geom fromto="0 0.005 -0.06 -0.02 0.025 -0.21" size="0.038" mass="1.1" contype="0"/>
          <body name="left_forearm" pos="-0.025 0.03 -0.26">
            <joint name="left_elbow" range="-1.8 0.4"/>
            <geom class="trim" type="sphere" size="0.036"/>
            <geom fromto="0.02 0 -0.04 0.08 0 -0.17" size="0.031" mass="0.6" contype="0"/>
            <geom name="left_hand" type="sphere" pos="0.105 0 -0.225" size="0.04" mass="0.3" material="accent"/>
          </body>
        </body>
        <body name="right_arm" pos="0 -0.19 0.27">
          <joint name="right_shoulder" range="-2.2 1.2"/>
          <geom class="trim" type="sphere" size="0.052"/>
          <geom fromto="0 -0.005 -0.06 -0.02 -0.025 -0.21" size="0.038" mass="1.1" contype="0"/>
          <body name="right_forearm" pos="-0.025 -0.03 -0.26">
            <joint name="right_elbow" range="-1.8 0.4"/>
            <geom class="trim" type="sphere" size="0.036"/>
            <geom fromto="0.02 0 -0.04 0.08 0 -0.17" size="0.031" mass="0.6" contype="0"/>
            <geom name="right_hand" type="sphere" pos="0.105 0 -0.225" size="0.04" mass="0.3" material="accent"/>
          </body>
        </body>
      </body>
      <body name="left_thigh" pos="0 0.085 -0.06" childclass="limb">
        <joint name="left_hip_roll" axis="1 0 0" range="-0.4 0.4"/>
        <joint name="left_hip_yaw" axis="0 0 1" range="-0.5 0.5"/>
        <joint name="left_hip" range="-1.8 0.7"/>
        <geom class="trim" type="sphere" size="0.062"/>
        <geom fromto="0.008 0 -0.07 0.035 0 -0.3" size="0.054" mass="3.2" contype="0"/>
        <body name="left_shin" pos="0.04 0 -0.36">
          <joint name="left_knee" range="-0.15 2.2"/>
          <geom name="left_knee" type="sphere" size="0.05" mass="0.3" material="frame"/>
          <geom fromto="-0.008 0 -0.06 -0.05 0 -0.31" size="0.041" mass="1.7" contype="0"/>
          <body name="left_foot" pos="-0.06 0 -0.36">
            <joint name="left_ankle" range="-0.8 0.8"/>
            <joint name="left_ankle_roll" axis="1 0 0" range="-0.4 0.4"/>
            <geom class="trim" type="sphere" size="0.036"/>
            <geom class="sole" fromto="-0.05 0.022 -0.04 0.13 0.025 -0.04"/>
            <geom class="sole" fromto="-0.05 -0.022 -0.04 0.13 -0.025 -0.04"/>
            <site name="left_foot" pos="0.04 0 -0.065"/>
          </body>
        </body>
      </body>
      <body name="right_thigh" pos="0 -0.085 -0.06" childclass="limb">
        <joint name="right_hip_roll" axis="1 0 0" range="-0.4 0.4"/>
        <joint name="right_hip_yaw" axis="0 0 1" range="-0.5 0.5"/>
        <joint name="right_hip" range="-1.8 0.7"/>
        <geom class="trim" type="sphere" size="0.062"/>
        <geom fromto="0.008 0 -0.07 0.035 0 -0.3" size="0.054" mass="3.2" contype="0"/>
        <body name="right_shin" pos="0.04 0 -0.36">
          <joint name="right_knee" range="-0.15 2.2"/>
          <geom name="right_knee" type="sphere" size="0.05" mass="0.3" material="frame"/>
          <geom fromto="-0.008 0 -0.06 -0.05 0 -0.31" size="0.041" mass="1.7" contype="0"/>
          <body name="right_foot" pos="-0.06 0 -0.36">
            <joint name="right_ankle" range="-0.8 0.8"/>
            <joint name="right_ankle_roll" axis="1 0 0" range="-0.4 0.4"/>
            <geom class="trim" type="sphere" size="0.036"/>
            <geom class="sole" fromto="-0.05 0.022 -0.04 0.13 0.025 -0.04"/>
            <geom class="sole" fromto="-0.05 -0.022 -0.04 0.13 -0.025 -0.04"/>
            <site name="right_foot" pos="0.04 0 -0.065"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor name="waist" joint="waist" gear="50"/>
    <motor name="left_hip_roll" joint="left_hip_roll" gear="70"/>
    <motor name="left_hip_yaw" joint="left_hip_yaw" gear="30"/>
    <motor name="left_hip" joint="left_hip" gear="100"/>
    <motor name="left_knee" joint="left_knee" gear="110"/>
    <motor name="left_ankle" joint="left_ankle" gear="60"/>
    <motor name="left_ankle_roll" joint="left_ankle_roll" gear="25"/>
    <motor name="left_shoulder" joint="left_shoulder" gear="25"/>
    <motor name="left_elbow" joint="left_elbow" gear="15"/>
    <motor name="right_hip_roll" joint="right_hip_roll" gear="70"/>
    <motor name="right_hip_yaw" joint="right_hip_yaw" gear="30"/>
    <motor name="right_hip" joint="right_hip" gear="100"/>
    <motor name="right_knee" joint="right_knee" gear="110"/>
    <motor name="right_ankle" joint="right_ankle" gear="60"/>
    <motor name="right_ankle_roll" joint="right_ankle_roll" gear="25"/>
    <motor name="right_shoulder" joint="right_shoulder" gear="25"/>
    <motor name="right_elbow" joint="right_elbow" gear="15"/>
  </actuator>
</mujoco>

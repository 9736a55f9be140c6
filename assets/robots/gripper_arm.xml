<mujoco model="Gripper arm">
  <compiler angle="radian"/>
  <option timestep="0.005" integrator="implicitfast" cone="elliptic" impratio="10"/>

  <asset>
    <material name="shell" rgba="0.92 0.93 0.95 1" specular="0.6" shininess="0.7"/>
    <material name="accent" rgba="0.1 0.6 0.85 1" specular="0.5" shininess="0.6"/>
    <material name="frame" rgba="0.2 0.22 0.26 1" specular="0.3" shininess="0.4"/>
    <material name="ground" rgba="0.5 0.52 0.56 1" specular="0"/>
  </asset>

  <default>
    <!-- The robot touches the scene, and its joints' ranges keep it off itself. -->
    <geom type="capsule" conaffinity="0" material="shell"/>
    <joint axis="0 1 0" armature="0.05" damping="2"/>
    <position kp="400" kv="30" forcerange="-60 60" inheritrange="1"/>
    <default class="hub">
      <geom type="cylinder" contype="0" material="frame"/>
    </default>
    <default class="finger">
      <joint type="slide" range="0 0.04" armature="0.2" damping="10"/>
      <geom type="box" pos="0 0 0.03" size="0.012 0.005 0.035" mass="0.04" material="accent"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 -2 4" dir="0 0.5 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" material="ground"/>
    <geom class="hub" fromto="0 0 0 0 0 0.05" size="0.11"/>
    <body name="turret" pos="0 0 0.05" gravcomp="1">
      <joint name="turn" axis="0 0 1" range="-2.9 2.9"/>
      <geom type="cylinder" fromto="0 0 0 0 0 0.13" size="0.07" mass="1.5" contype="0"/>
      <body name="upper_arm" pos="0 0 0.17" gravcomp="1">
        <joint name="shoulder" range="-1 1.7"/>
        <geom class="hub" fromto="0 -0.075 0 0 0.075 0" size="0.062" mass="0.8"/>
        <geom fromto="0 0 0.04 0 0 0.34" size="0.044" mass="1.2"/>
        <body name="forearm" pos="0 0 0.38" gravcomp="1">
          <joint name="elbow" range="0 2.4"/>
          <geom class="hub" fromto="0 -0.058 0 0 0.058 0" size="0.05" mass="0.5"/>
          <geom fromto="0 0 0.03 0 0 0.31" size="0.035" mass="0.7"/>
          <body name="wrist" pos="0 0 0.34" gravcomp="1">
            <joint name="wrist" range="-1.8 1.8"/>
            <geom class="hub" fromto="0 -0.044 0 0 0.044 0" size="0.038" mass="0.3"/>
            <geom fromto="0 0 0.02 0 0 0.06" size="0.024" mass="0.1"/>
            <body name="hand" pos="0 0 0.09" gravcomp="1">
              <joint name="twist" axis="0 0 1" range="-2.9 2.9"/>
              <geom name="palm" type="box" size="0.022 0.055 0.015" mass="0.25" material="frame"/>
              <site name="grip" pos="0 0 0.065"/>
              <body name="left_finger" pos="0 0.005 0.015" childclass="finger" gravcomp="1">
                <joint name="left_finger" axis="0 1 0"/>
                <geom/>
              </body>
              <body name="right_finger" pos="0 -0.005 0.015" childclass="finger" gravcomp="1">
                <joint name="right_finger" axis="0 -1 0"/>
                <geom/>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <equality>
    <joint joint1="right_finger" joint2="left_finger" solref="0.01 1"/>
  </equality>

  <actuator>
    <position name="turn" joint="turn"/>
    <position name="shoulder" joint="shoulder"/>
    <position name="elbow" joint="elbow"/>
    <position name="wrist" joint="wrist" kp="150" kv="8"/>
    <position name="twist" joint="twist" kp="100" kv="4"/>
    <position name="fingers" joint="left_finger" kp="600" kv="20"/>
  </actuator>
</mujoco>

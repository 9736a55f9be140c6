<mujoco model="Arm">
  <compiler angle="radian"/>
  <option timestep="0.01" integrator="implicitfast"/>

  <asset>
    <material name="shell" rgba="0.92 0.93 0.95 1" specular="0.6" shininess="0.7"/>
    <material name="accent" rgba="0.1 0.6 0.85 1" specular="0.5" shininess="0.6"/>
    <material name="frame" rgba="0.2 0.22 0.26 1" specular="0.3" shininess="0.4"/>
    <material name="ground" rgba="0.5 0.52 0.56 1" specular="0"/>
  </asset>

  <default>
    <geom type="capsule" contype="0" conaffinity="0" material="shell"/>
    <joint axis="0 1 0" armature="0.05" damping="2"/>
    <position kp="150" kv="12" forcerange="-50 50" inheritrange="1"/>
    <default class="hub">
      <geom type="cylinder" material="frame"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 -2 4" dir="0 0.5 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" material="ground"/>
    <geom class="hub" fromto="0 0 0 0 0 0.05" size="0.11"/>
    <body name="turret" pos="0 0 0.05" gravcomp="1">
      <joint name="turn" axis="0 0 1" range="-2.9 2.9"/>
      <geom type="cylinder" fromto="0 0 0 0 0 0.13" size="0.07" mass="1.5"/>
      <body name="upper_arm" pos="0 0 0.17" gravcomp="1">
        <joint name="shoulder" range="-1 1.7"/>
        <geom class="hub" fromto="0 -0.075 0 0 0.075 0" size="0.062" mass="0.8"/>
        <geom fromto="0 0 0.04 0 0 0.34" size="0.044" mass="1.2"/>
        <body name="forearm" pos="0 0 0.38" gravcomp="1">
          <joint name="elbow" range="0 2.6"/>
          <geom class="hub" fromto="0 -0.058 0 0 0.058 0" size="0.05" mass="0.5"/>
          <geom fromto="0 0 0.03 0 0 0.31" size="0.035" mass="0.7"/>
          <body name="hand" pos="0 0 0.34" gravcomp="1">
            <joint name="wrist" range="-1.8 1.8"/>
            <geom class="hub" fromto="0 -0.044 0 0 0.044 0" size="0.038" mass="0.3"/>
            <geom fromto="0 0 0.02 0 0 0.16" size="0.018" mass="0.15"/>
            <geom name="fingertip" type="sphere" pos="0 0 0.18" size="0.03" mass="0.05" contype="1" friction="0.4"
                  solimp="0.1 0.95 0.01" material="accent"/>
            <site name="tip" pos="0 0 0.18"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="turn" joint="turn"/>
    <position name="shoulder" joint="shoulder"/>
    <position name="elbow" joint="elbow"/>
    <position name="wrist" joint="wrist" kp="50" kv="3"/>
  </actuator>
</mujoco>

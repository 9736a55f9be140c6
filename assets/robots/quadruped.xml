<mujoco model="Quadruped">
  <compiler angle="radian"/>
  <option timestep="0.01" integrator="implicitfast"/>

  <asset>
    <material name="shell" rgba="0.92 0.93 0.95 1" specular="0.6" shininess="0.7"/>
    <material name="accent" rgba="0.1 0.6 0.85 1" specular="0.5" shininess="0.6"/>
    <material name="frame" rgba="0.2 0.22 0.26 1" specular="0.3" shininess="0.4"/>
    <material name="ground" rgba="0.5 0.52 0.56 1" specular="0"/>
  </asset>

  <default>
    <geom type="capsule" contype="1" conaffinity="0" friction="0.9" solimp="0.1 0.95 0.01" material="shell"/>
    <position kp="60" forcerange="-30 30" inheritrange="1"/>
    <default class="trim">
      <geom contype="0" mass="0" material="frame"/>
    </default>
    <default class="leg">
      <joint axis="0 1 0" armature="0.015" damping="1.2"/>
      <default class="roll">
        <joint axis="1 0 0" range="-0.5 0.5"/>
      </default>
      <default class="hip">
        <joint range="-0.9 0.9"/>
      </default>
      <default class="knee">
        <joint range="-0.9 0.9"/>
      </default>
      <default class="thigh">
        <geom fromto="0 0 0 -0.13 0 -0.16" size="0.028" mass="0.7" contype="0"/>
      </default>
      <default class="kneecap">
        <geom type="sphere" size="0.03" mass="0.05" material="frame"/>
      </default>
      <default class="shin">
        <geom fromto="0 0 0 0.13 0 -0.16" size="0.014" mass="0.15" contype="0" material="frame"/>
      </default>
      <default class="foot">
        <geom type="sphere" pos="0.13 0 -0.16" size="0.025" mass="0.05" material="accent"/>
      </default>
    </default>
  </default>

  <worldbody>
    <light pos="0 -2 4" dir="0 0.5 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" material="ground"/>
    <body name="torso" pos="0 0 0.345">
      <freejoint name="root"/>
      <geom name="left_flank" fromto="-0.2 0.03 0 0.2 0.03 0" size="0.07" mass="2.6"/>
      <geom name="right_flank" fromto="-0.2 -0.03 0 0.2 -0.03 0" size="0.07" mass="2.6"/>
      <geom class="trim" type="box" pos="-0.02 0 0.062" size="0.13 0.045 0.016" material="accent"/>
      <geom class="trim" fromto="0.27 0 0.035 0.32 0 0.035" size="0.052" material="shell"/>
      <geom class="trim" fromto="0.35 -0.022 0.045 0.35 0.022 0.045" size="0.025"/>
      <body name="front_left_hip" pos="0.2 0.07 0" childclass="leg">
        <joint name="front_left_roll" class="roll"/>
        <geom class="trim" type="cylinder" fromto="0 0 0 0 0.06 0" size="0.045" mass="0.5"/>
        <body name="front_left_thigh" pos="0 0.075 0">
          <joint name="front_left_hip" class="hip"/>
          <geom class="thigh"/>
          <body name="front_left_shin" pos="-0.13 0 -0.16">
            <joint name="front_left_knee" class="knee"/>
            <geom class="kneecap"/>
            <geom class="shin"/>
            <geom name="front_left_foot" class="foot"/>
            <site name="front_left_foot" pos="0.13 0 -0.16"/>
          </body>
        </body>
      </body>
      <body name="front_right_hip" pos="0.2 -0.07 0" childclass="leg">
        <joint name="front_right_roll" class="roll"/>
        <geom class="trim" type="cylinder" fromto="0 0 0 0 -0.06 0" size="0.045" mass="0.5"/>
        <body name="front_right_thigh" pos="0 -0.075 0">
          <joint name="front_right_hip" class="hip"/>
          <geom class="thigh"/>
          <body name="front_right_shin" pos="-0.13 0 -0.16">
            <joint name="front_right_knee" class="knee"/>
            <geom class="kneecap"/>
            <geom class="shin"/>
            <geom name="front_right_foot" class="foot"/>
            <site name="front_right_foot" pos="0.13 0 -0.16"/>
          </body>
        </body>
      </body>
      <body name="back_left_hip" pos="-0.2 0.07 0" childclass="leg">
        <joint name="back_left_roll" class="roll"/>
        <geom class="trim" type="cylinder" fromto="0 0 0 0 0.06 0" size="0.045" mass="0.5"/>
        <body name="back_left_thigh" pos="0 0.075 0">
          <joint name="back_left_hip" class="hip"/>
          <geom class="thigh"/>
          <body name="back_left_shin" pos="-0.13 0 -0.16">
            <joint name="back_left_knee" class="knee"/>
            <geom class="kneecap"/>
            <geom class="shin"/>
            <geom name="back_left_foot" class="foot"/>
            <site name="back_left_foot" pos="0.13 0 -0.16"/>
          </body>
        </body>
      </body>
      <body name="back_right_hip" pos="-0.2 -0.07 0" childclass="leg">
        <joint name="back_right_roll" class="roll"/>
        <geom class="trim" type="cylinder" fromto="0 0 0 0 -0.06 0" size="0.045" mass="0.5"/>
        <body name="back_right_thigh" pos="0 -0.075 0">
          <joint name="back_right_hip" class="hip"/>
          <geom class="thigh"/>
          <body name="back_right_shin" pos="-0.13 0 -0.16">
            <joint name="back_right_knee" class="knee"/>
            <geom class="kneecap"/>
            <geom class="shin"/>
            <geom name="back_right_foot" class="foot"/>
            <site name="back_right_foot" pos="0.13 0 -0.16"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="front_left_roll" joint="front_left_roll"/>
    <position name="front_left_hip" joint="front_left_hip"/>
    <position name="front_left_knee" joint="front_left_knee"/>
    <position name="front_right_roll" joint="front_right_roll"/>
    <position name="front_right_hip" joint="front_right_hip"/>
    <position name="front_right_knee" joint="front_right_knee"/>
    <position name="back_left_roll" joint="back_left_roll"/>
    <position name="back_left_hip" joint="back_left_hip"/>
    <position name="back_left_knee" joint="back_left_knee"/>
    <position name="back_right_roll" joint="back_right_roll"/>
    <position name="back_right_hip" joint="back_right_hip"/>
    <position name="back_right_knee" joint="back_right_knee"/>
  </actuator>
</mujoco>

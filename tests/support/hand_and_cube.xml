<mujoco model="four fingers">
  <!-- A cube on a palm, among four fingers that each swing sideways and lean in. -->
  <compiler angle="radian"/>
  <option timestep="0.005" integrator="implicitfast"/>
  <default>
    <joint damping="0.02" armature="0.0005"/>
    <geom type="capsule" size="0.008" friction="0.6"/>
    <position kp="0.5" inheritrange="1"/>
    <default class="swing"><joint axis="1 0 0" range="-0.7 0.7"/></default>
    <default class="lean"><joint axis="0 -1 0" range="-0.5 0.9"/></default>
  </default>
  <worldbody>
    <body name="palm">
      <joint name="wrist" axis="0 1 0" range="-0.1 0.1" damping="0.5"/>
      <geom type="box" size="0.06 0.06 0.005" pos="0 0 -0.005" friction="0.3"/>
      <replicate count="4" euler="0 0 1.5708">
        <body name="finger" pos="0.042 0 -0.03">
          <joint name="swing" class="swing"/>
          <joint name="lean" class="lean"/>
          <geom fromto="0 0 0 0 0 0.065"/>
        </body>
      </replicate>
    </body>
    <body name="cube" pos="0 0 0.025">
      <freejoint/>
      <geom type="box" size="0.025 0.025 0.025" mass="0.05" friction="0.3"/>
    </body>
  </worldbody>
  <actuator>
    <position joint="wrist" kp="20"/>
    <position joint="swing"/>
    <position joint="lean"/>
  </actuator>
</mujoco>

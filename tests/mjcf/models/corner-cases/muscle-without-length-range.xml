<!-- The compiler finds each muscle's length range by pulling the arm against its limits. -->
<mujoco>
  <worldbody>
    <site name="shoulder" pos="0 0 0.1"/>
    <body name="upper">
      <joint axis="0 1 0" range="-40 70" damping="0.1"/>
      <geom type="capsule" size="0.03" fromto="0 0 0 0.3 0 0"/>
      <geom name="knuckle" type="cylinder" size="0.04 0.03" pos="0.3 0 0" zaxis="0 1 0"/>
      <site name="outside" pos="0.36 0 0.05"/>
      <body name="lower" pos="0.3 0 0">
        <joint name="elbow" axis="0 1 0" range="0 120" damping="0.1"/>
        <geom type="capsule" size="0.025" fromto="0 0 0 0.25 0 0"/>
        <site name="wrist" pos="0.15 0 0.03"/>
      </body>
    </body>
  </worldbody>
  <tendon>
    <spatial name="extensor">
      <site site="shoulder"/>
      <geom geom="knuckle" sidesite="outside"/>
      <site site="wrist"/>
    </spatial>
  </tendon>
  <actuator>
    <muscle tendon="extensor"/>
    <muscle joint="elbow" gear="-0.05"/>
  </actuator>
</mujoco>

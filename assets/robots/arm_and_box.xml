<mujoco model="Arm and box">
  <include file="arm.xml"/>

  <worldbody>
    <geom name="mark" type="cylinder" pos="0.45 0.25 0" size="0.09 0.001" rgba="0.2 0.7 0.4 1"/>
    <body name="box" pos="0.5 -0.1 0.05">
      <freejoint name="box"/>
      <geom name="box" type="box" size="0.06 0.06 0.05" mass="0.5" contype="1" conaffinity="1" friction="0.4" priority="1"
            solimp="0.1 0.95 0.01" rgba="0.95 0.45 0.15 1"/>
    </body>
  </worldbody>
</mujoco>

<mujoco model="Gripper and cube">
  <include file="gripper_arm.xml"/>

  <worldbody>
    <geom name="stand" type="box" pos="0.35 0.3 0.04" size="0.06 0.06 0.04" conaffinity="1" rgba="0.2 0.7 0.4 1"/>
    <site name="mark" pos="0.35 0.3 0.1"/>
    <body name="cube" pos="0.45 -0.15 0.02">
      <freejoint name="cube"/>
      <geom name="cube" type="box" size="0.02 0.02 0.02" mass="0.1" conaffinity="1" rgba="0.95 0.45 0.15 1"/>
    </body>
  </worldbody>

  <keyframe>
    <key name="ready" qpos="0 0.3 1.6 1.24 0 0.04 0.04 0.45 -0.15 0.02 1 0 0 0" ctrl="0 0.3 1.6 1.24 0 0.04"/>
  </keyframe>
</mujoco>

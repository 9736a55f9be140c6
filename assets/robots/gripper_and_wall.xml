<mujoco model="Gripper and wall">
  <include file="gripper_arm.xml"/>

  <worldbody>
    <geom name="wall" type="box" pos="0.55 0 0.2" size="0.22 0.015 0.2" conaffinity="1" rgba="0.95 0.45 0.15 1"/>
  </worldbody>

  <keyframe>
    <key name="ready" qpos="-0.7 0.6 1.5 1.04 0 0 0" ctrl="-0.7 0.6 1.5 1.04 0 0"/>
  </keyframe>
</mujoco>

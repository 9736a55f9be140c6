<mujoco model="absent-visual-mesh">
  <!-- discardvisual does not read a visual mesh that gives no body its mass. -->
  <compiler discardvisual="true"/>
  <default>
    <geom type="mesh" contype="0" conaffinity="0"/>
  </default>
  <asset>
    <mesh name="cover" file="not-there.stl"/>
  </asset>
  <worldbody>
    <body name="weighed">
      <joint/>
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
      <geom mesh="cover"/>
    </body>
  </worldbody>
</mujoco>

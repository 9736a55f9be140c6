<!-- A spring that pushes outwards, so that every world blows up in the end, whatever its controls. -->
<mujoco>
  <option timestep="0.01"/>
  <worldbody>
    <body pos="0 0 1">
      <joint name="slide" type="slide" axis="1 0 0"/>
      <geom size="0.1" mass="1"/>
    </body>
  </worldbody>
  <actuator>
    <general joint="slide" ctrlrange="-1 1" biastype="affine" biasprm="5 150 0"/>
  </actuator>
</mujoco>

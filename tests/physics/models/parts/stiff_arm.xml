<mujoco>
  <worldbody>
    <body pos="0 1 0.2">
      <joint name="shoulder" axis="0 1 0" frictionloss="40" damping="0.2" range="0 40" margin="0.1"/>
      <geom type="capsule" size="0.03" fromto="0 0 0 0.2 0 0"/>
      <body pos="0.2 0 0">
        <joint name="elbow" axis="0 1 0.3" frictionloss="0.01"/>
        <joint name="reach" type="slide" axis="0 0 1"/>
        <geom type="capsule" size="0.03" fromto="0 0 0 0.1 0 -0.19"/>
      </body>
    </body>
  </worldbody>
  <equality><joint joint1="reach" joint2="elbow" polycoef="0 0.1 0.2"/></equality>
  <actuator>
    <general joint="elbow" dyntype="filter" dynprm="0.05" actearly="true" gaintype="affine" gainprm="0.3 0.2 -0.1"/>
  </actuator>
</mujoco>

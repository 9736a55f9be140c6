<!-- Servos on turns in three dimensions. Their gears are so small that a control lies some turns away. -->
<mujoco>
  <option timestep="0.004" gravity="0 0 0"/>
  <default><geom type="box" size="0.1 0.07 0.05" pos="0.02 0 0" contype="0" conaffinity="0"/></default>
  <worldbody>
    <site name="ground"/>
    <body><joint name="wrist" type="ball"/><geom/><site name="palm"/></body>
  </worldbody>
  <actuator>
    <position joint="wrist" gear="0 0.02 0.01" kp="300" kv="20"/>
    <position jointinparent="wrist" gear="0.03 0 0" kp="200"/>
    <position site="palm" refsite="ground" gear="0 0 0 0.01 0 0.02" kp="200"/>
  </actuator>
</mujoco>

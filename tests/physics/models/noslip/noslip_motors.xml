<!-- Both solves of noslip reach a motor's states and its delayed controls. -->
<mujoco>
  <option timestep="0.004" noslip_iterations="200" noslip_tolerance="0"/>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="0 0 0.085">
      <joint name="along" type="slide" axis="1 0 0"/><joint name="up" type="slide" axis="0 0 1"/>
      <joint name="spin" axis="0 1 0" frictionloss="0.05"/><geom size="0.1" friction="0.3"/>
    </body>
  </worldbody>
  <actuator>
    <dcmotor joint="spin" motorconst="0.4" resistance="0.8" inductance="0.005" input="pos ff" controller="2 4 0.1"
             lugre="3 0.05 0.05 0.09 0.6" delay="0.006" nsample="2" interp="linear"/>
    <pid joint="up" kp="20" kv="5" ki="10"/>
  </actuator>
</mujoco>

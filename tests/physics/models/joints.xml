<!-- Every kind of joint, with springs, dampers, dry friction, and limits that hold at the start. -->
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.004"/>
  <default><geom type="capsule" size="0.03" contype="0" conaffinity="0"/></default>
  <worldbody>
    <body pos="0 0 1" euler="0.2 0.1 0.4">
      <joint type="free" stiffness="3" damping="0.2" armature="0.01"/>
      <geom fromto="0 0 0 0.2 0.05 0"/>
      <body pos="0.2 0 0">
        <joint name="ball" type="ball" pos="0.01 0 0.02" stiffness="2" damping="0.1" range="0 0.02" solimplimit="0.5 0.9 0.3"/>
        <geom fromto="0 0 0 0.1 0.1 0.1"/>
        <body pos="0.1 0.1 0.1" euler="0 0.5 0">
          <geom fromto="0 0 0 0 0.1 0"/>
          <body pos="0 0.1 0">
            <joint name="rail" type="slide" axis="1 1 0" range="0.01 0.2" stiffness="20" springref="0.1" solimplimit="0.2 0.95 0.1 0.3 3"/>
            <joint name="elbow" axis="0 1 1" pos="0 0.02 0" ref="0.2" frictionloss="0.02" damping="0.05"/>
            <joint name="wrist" axis="1 0 0" range="-0.05 0.05" margin="0.2" solreflimit="-300 -20" solimplimit="0.1 0.8 0.5"/>
            <geom fromto="0 0 0 0.15 0 0.05"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="elbow" gear="0.5"/>
    <motor joint="ball" gear="0.2 0.1 -0.3"/>
  </actuator>
</mujoco>

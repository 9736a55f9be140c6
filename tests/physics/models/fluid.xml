<!-- A jointed swimmer and a lone spinning body in a wind, under both fluid models. -->
<mujoco>
  <option timestep="0.004" density="300" viscosity="0.05" wind="0.4 -0.2 0.1"/>
  <default><geom contype="0" conaffinity="0"/></default>
  <worldbody>
    <body pos="0 0 1">
      <freejoint/>
      <geom type="box" size="0.1 0.05 0.03"/>
      <body pos="0.15 0 0" euler="10 0 20">
        <joint name="tail" axis="0 0 1"/>
        <geom type="ellipsoid" size="0.1 0.02 0.06" pos="0.1 0 0" fluidshape="ellipsoid"/>
        <body pos="0.2 0 0"><geom type="capsule" size="0.02 0.05" euler="30 0 0"/></body>
      </body>
    </body>
    <body pos="1 0 1">
      <freejoint/>
      <geom type="box" size="0.12 0.07 0.02" pos="0.03 0 0" fluidshape="ellipsoid"/>
    </body>
  </worldbody>
  <actuator><motor joint="tail"/></actuator>
</mujoco>

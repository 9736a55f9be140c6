<!-- Spatial tendons over a pulley, round a sphere and a cylinder and through a ring, pulled by muscles. -->
<mujoco>
  <option timestep="0.002"/>
  <default>
    <geom contype="0" conaffinity="0"/>
    <tendon stiffness="30" damping="2" springlength="0.2 0.3"/>
  </default>
  <worldbody>
    <site name="root" pos="-0.1 0.01 1.03"/>
    <site name="low" pos="-0.1 -0.02 0.95"/>
    <body pos="0 0 1">
      <joint name="shoulder" type="ball" damping="0.05"/>
      <geom type="capsule" size="0.02" fromto="0 0 0 0.3 0 0"/>
      <geom name="knob" size="0.06" pos="0.02 0 0" mass="0"/>
      <geom name="ring" type="cylinder" size="0.03 0.02" pos="0.1 0 -0.12" euler="90 0 0" mass="0"/>
      <site name="over" pos="0 0 0.1"/><site name="middle" pos="0.18 0.02 0.02"/>
      <site name="inside" pos="0.1 0 -0.12"/><site name="under" pos="0.3 0 -0.1"/>
      <body pos="0.3 0 0" euler="0 20 0">
        <joint name="elbow" axis="0 1 0"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 0.3 0 0"/>
        <geom name="drum" type="cylinder" size="0.04 0.05" euler="85 0 0" mass="0"/>
        <site name="wrist" pos="0.2 -0.03 0.01"/><site name="finger" pos="0.3 0.02 -0.02"/>
      </body>
    </body>
  </worldbody>
  <tendon>
    <spatial name="extensor" range="0 0.6" solimplimit="0.3 0.9 0.2" actuatorfrcrange="-80 80">
      <site site="root"/><geom geom="knob" sidesite="over"/><site site="middle"/>
      <pulley divisor="2"/><site site="middle"/><geom geom="drum"/><site site="wrist"/>
      <pulley divisor="2"/><site site="middle"/><geom geom="drum" sidesite="under"/><site site="finger"/>
    </spatial>
    <spatial name="flexor" frictionloss="0.3">
      <site site="low"/><geom geom="ring" sidesite="inside"/><site site="wrist"/>
    </spatial>
  </tendon>
  <actuator>
    <muscle tendon="extensor" lengthrange="0.5 0.9" force="40" tausmooth="0.4"/>
    <muscle tendon="flexor" lengthrange="0.4 0.65" scale="50"/>
  </actuator>
</mujoco>

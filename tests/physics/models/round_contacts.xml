<!-- Planes, spheres and capsules in contact, with and without friction: all that the Lean kernels have. -->
<mujoco>
  <option timestep="0.004" impratio="2"/>
  <default><geom solimp="0.6 0.95 0.05"/><joint damping="0.05"/></default>
  <worldbody>
    <geom type="plane" size="2 2 0.1" euler="4 -3 0"/>
    <body pos="0 0 0.05">
      <freejoint/>
      <geom type="capsule" size="0.07 0.2" euler="0 88 20"/>
      <body pos="0.25 0 0.03">
        <joint name="knee" axis="0 1 0" range="-1 1"/>
        <geom size="0.06" pos="0.1 0 -0.02" margin="0.02" friction="0.6"/>
        <body pos="0.1 0.1 0">
          <joint name="toe" axis="1 0 0"/>
          <geom size="0.05" pos="0 0.05 -0.03" condim="1" priority="1"/>
        </body>
      </body>
    </body>
    <body pos="0.03 0.02 0.15">
      <freejoint/>
      <geom type="capsule" size="0.05 0.15" euler="80 10 0"/>
    </body>
    <body pos="-0.1 0.07 0.12">
      <freejoint/>
      <geom size="0.06" gap="0.05"/>
    </body>
  </worldbody>
  <tendon>
    <fixed name="strap" stiffness="4" damping="0.1" range="0.02 1" frictionloss="0.01">
      <joint joint="knee" coef="0.7"/>
      <joint joint="toe" coef="-0.4"/>
    </fixed>
  </tendon>
  <actuator>
    <position joint="knee" kp="5" kv="0.2"/>
    <motor tendon="strap" gear="0.3"/>
  </actuator>
</mujoco>

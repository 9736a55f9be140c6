<!-- Polynomial springs and dampers on every kind of joint and tendon, and tendons with armature. -->
<mujoco>
  <option timestep="0.004"/>
  <default><geom contype="0" conaffinity="0"/></default>
  <worldbody>
    <site name="hook" pos="0.1 0.2 1.4"/>
    <body pos="0 0 1">
      <joint name="shoulder" type="ball" stiffness="0 300 9000" damping="0.05 0.2 0.1"/>
      <geom type="capsule" size="0.03" fromto="0 0 0 0.3 0 0"/>
      <site name="root" pos="0.05 0.03 0.06"/>
      <body pos="0.3 0 0" euler="0 20 0">
        <joint name="elbow" axis="0 1 0" stiffness="1 -2 6" springref="30" damping="0 0.3" actuatorfrcrange="-0.3 0.3"/>
        <joint name="reach" type="slide" axis="1 0 0" stiffness="20 0 900" springref="-0.1"/>
        <geom type="capsule" size="0.03" fromto="0 0 0 0.3 0 0"/>
        <site name="wrist" pos="0.2 -0.03 0.04"/>
      </body>
      <body pos="0.1 0.1 0">
        <joint name="thumb" axis="0 0.3 1" damping="0.1 -0.05 0.05"/>
        <geom type="capsule" size="0.03" fromto="0 0 0 0 0.2 0"/>
        <site name="nail" pos="0.02 0.2 0.03"/>
      </body>
    </body>
    <body pos="0.3 0.3 0.6">
      <joint type="free" stiffness="2 400 9000" damping="0.1 0.2 0.3"/>
      <geom type="box" size="0.05 0.07 0.1"/>
      <site name="load" pos="0.02 0 0.1"/>
    </body>
  </worldbody>
  <tendon>
    <fixed name="belt" armature="0.05" stiffness="1 5 20" springlength="0.1 0.2" damping="0.1 0.2 0.1">
      <joint joint="elbow" coef="0.7"/><joint joint="reach" coef="-2"/>
    </fixed>
    <spatial name="ram" armature="0.8" damping="1 2 3" range="0 0.4" solreflimit="0.3 1">
      <site site="hook"/><site site="root"/><pulley divisor="2"/><site site="root"/><site site="wrist"/>
    </spatial>
    <spatial name="cable" stiffness="10 20 30" springlength="0 0.3" damping="1 1 1">
      <site site="wrist"/><site site="nail"/><site site="load"/>
    </spatial>
  </tendon>
  <actuator>
    <velocity joint="elbow" kv="0.5" gear="1.5" damping="0.02 0.05 0.03"/>
    <motor tendon="ram" gear="2" armature="0.1" damping="0 0.5"/>
  </actuator>
  <sensor>
    <force site="root"/> <torque site="wrist"/> <tendonlimitfrc tendon="ram"/> <e_potential/> <e_kinetic/>
  </sensor>
</mujoco>

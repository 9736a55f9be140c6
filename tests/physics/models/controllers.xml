<!-- PID servos and DC motors with every input, state and limit, and tendons that limit unlike actuators. -->
<mujoco>
  <option timestep="0.004" actuatorgroupdisable="3"/>
  <default>
    <geom type="capsule" size="0.03" fromto="0 0 0 0.2 0 0" contype="0" conaffinity="0"/>
    <joint armature="0.02"/>
    <dcmotor motorconst="0.4" resistance="0.8"/>
  </default>
  <worldbody>
    <site name="anchor" pos="0 0.1 1.2"/>
    <body pos="0 0 1">
      <joint name="shoulder" type="ball"/><geom/>
      <body pos="0.2 0 0" euler="10 30 0">
        <joint name="elbow" axis="0 1 0"/>
        <joint name="reach" type="slide" axis="1 0 0"/><geom/>
        <site name="middle" pos="0.1 0 0.04"/>
        <body pos="0.2 0 0">
          <joint name="wrist" axis="0 0 1" actuatorfrcrange="-0.5 0.5"/>
          <joint name="roll" axis="1 0 0" damping="0.01"/><geom/>
        </body>
      </body>
    </body>
  </worldbody>
  <tendon>
    <spatial name="rope" actuatorfrcrange="-0.9 0.4"><site site="anchor"/><site site="middle"/></spatial>
    <fixed name="belt" actuatorfrcrange="-0.5 0.6"><joint joint="elbow" coef="0.5"/><joint joint="roll" coef="-1"/></fixed>
  </tendon>
  <actuator>
    <pid name="winding" joint="shoulder" gear="0.02 0.1 0" kp="20" kv="3" ki="30" imax="0.15" slewmax="40"/>
    <pid name="ranged" joint="elbow" input="pos vel ff" kp="3" dampratio="0.6" ki="5" posrange="-1 0.5"
         velrange="-0.1 1" ffrange="0 0.7" forcerange="-2 2"/>
    <general name="early" joint="reach" dyntype="pid" gaintype="pid" biastype="affine" input="pos" dynprm="0 100"
             gainprm="8" biasprm="0.1 -4 -0.5" actearly="true" actrange="-1 0.2"/>
    <dcmotor name="plain" joint="wrist" nominal="2 1.5 4" cogging="0.1 6 0.3"/>
    <dcmotor name="whole" joint="roll" gear="1.5" input="pos vel ff voltage" ctrlrange="-1 0.8" inductance="0.005"
             controller="2 4 0.1 60 0.2 2.5" saturation="0.4 0 300" thermal="2 0.05 0 0.04 20 25"
             cogging="0.05 4 1" lugre="3 0.05 0.05 0.09 0.6"/>
    <dcmotor name="warm" joint="elbow" input="vel" controller="0 0 0.5 90 0 0.9" thermal="0 0.02 0.1 0.3 20 21"/>
    <dcmotor name="brake" joint="reach" input="none" lugre="5 0.1 0.3 0.5 0.4"/>
    <dcmotor name="off" joint="wrist" group="3" inductance="0 0.01" lugre="2 0.1 0.3 0.5 0.4"/>
    <dcmotor name="winch" tendon="rope" gear="2" saturation="0.25" lugre="1 0.2 0.2 0.3 1"/>
    <velocity name="reel" tendon="rope" gear="-1" kv="1.5"/>
    <motor name="pull" tendon="belt" forcerange="-0.1 0.3"/>
    <damper name="drag" tendon="belt" gear="3" kv="0.3" ctrlrange="0 1"/>
    <intvelocity name="creep" tendon="belt" gear="0.5" kp="2" kv="0.2" actrange="-0.2 0.2"/>
  </actuator>
  <sensor>
    <actuatorfrc actuator="winding"/><actuatorfrc actuator="whole"/><actuatorfrc actuator="brake"/>
    <actuatorfrc actuator="winch"/><actuatorfrc actuator="pull"/><actuatorvel actuator="warm"/>
    <actuatorpos actuator="early"/><tendonactuatorfrc tendon="rope"/><tendonactuatorfrc tendon="belt"/>
    <jointactuatorfrc joint="elbow"/><jointactuatorfrc joint="wrist"/><force site="middle"/>
  </sensor>
</mujoco>

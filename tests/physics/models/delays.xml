<!-- Delays of whole and broken steps under each interpolation, also shorter than a step and longer than the buffer. -->
<mujoco>
  <option timestep="0.004"/>
  <default>
    <geom type="capsule" size="0.03" fromto="0 0 0 0.2 0 0" contype="0" conaffinity="0"/>
    <joint armature="0.02"/>
  </default>
  <worldbody>
    <body pos="0 0 1">
      <joint name="shoulder" type="ball"/><geom/>
      <body pos="0.2 0 0" euler="10 30 0">
        <joint name="elbow" axis="0 1 0"/>
        <joint name="reach" type="slide" axis="1 0 0"/>
        <joint name="roll" axis="1 0 0"/><geom/><site name="hand" pos="0.2 0 0"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="whole" joint="elbow" delay="0.008" nsample="2" ctrlrange="-1 0.6"/>
    <motor name="prompt" joint="elbow" nsample="3"/>
    <position name="brief" joint="reach" kp="10" kv="1" timeconst="0.02" delay="0.001" nsample="4"/>
    <damper name="linear" joint="reach" kv="2" ctrlrange="0 1" delay="0.007" nsample="3" interp="linear"/>
    <pid name="cubic" joint="roll" kp="2" kv="0.1" ki="3" delay="0.0105" nsample="6" interp="cubic"/>
    <dcmotor name="ends" joint="roll" motorconst="0.3" resistance="1" inductance="0.01" delay="0.0065" nsample="2"
             interp="cubic"/>
    <muscle name="beyond" joint="elbow" lengthrange="-1 1" force="2" delay="0.1" nsample="2"/>
    <intvelocity name="winding" joint="shoulder" gear="0 0.04 0" kp="50" actrange="-0.2 0.2" delay="0.005" nsample="5"/>
  </actuator>
  <sensor>
    <actuatorfrc actuator="cubic"/><actuatorfrc actuator="linear"/><jointactuatorfrc joint="elbow"/>
    <accelerometer site="hand"/>
  </sensor>
</mujoco>

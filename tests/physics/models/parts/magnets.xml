<mujoco>
  <!-- Adhesive contacts that press, pull, slide and act across their gap; and one within a body, which does nothing. -->
  <default><geom solimp="0.6 0.95 0.05" friction="0.7 0.03 0.01"/></default>
  <worldbody>
    <geom name="ceiling" type="plane" size="2 2 0.1" zaxis="0.1 0 -1" adhesion="30" gap="0.08"/>
    <body name="crate" pos="0 0 -0.07" euler="2 3 20">
      <freejoint/>
      <geom name="crate" type="box" size="0.1 0.12 0.08" condim="4" adhesion="10"/>
      <geom name="stud" size="0.02" pos="0.05 0 0.03" contype="0" conaffinity="0"/>
      <site name="skin" type="box" size="0.13 0.15 0.11"/>
    </body>
    <body pos="0.02 0.03 -0.18"><freejoint/><geom name="ball" size="0.05" condim="6" priority="1" adhesion="200"/></body>
    <body pos="0.6 0 -0.03"><freejoint/><geom name="magnet" size="0.06" adhesion="400"/></body>
    <body pos="-0.6 0 -0.09" euler="85 5 0"><freejoint/><geom name="rod" type="capsule" size="0.05 0.1"/></body>
  </worldbody>
  <contact>
    <pair geom1="ceiling" geom2="rod" friction="0.9 0.3" adhesion="60" solimp="0.5 0.9 0.1"/>
    <pair geom1="crate" geom2="stud"/>
  </contact>
  <actuator><adhesion body="crate" gain="50" ctrlrange="0 1"/></actuator>
  <sensor>
    <touch site="skin"/> <force site="skin"/>
    <contact geom1="magnet" data="force"/> <contact geom1="ball" data="force torque"/>
    <contact geom1="rod" reduce="netforce" data="force torque"/>
    <contact geom1="crate" geom2="ceiling" reduce="maxforce" data="force"/>
  </sensor>
</mujoco>

<mujoco>
  <default><geom solimp="0.6 0.95 0.05" friction="0.7 0.03 0.01"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 0.1" condim="1"/>
    <body name="crate" pos="0 0 0.06" euler="2 3 20"><freejoint/><geom name="crate" type="box" size="0.1 0.15 0.08" condim="4"/></body>
    <body pos="0.02 0.03 0.17"><freejoint/><geom name="ball" size="0.05" condim="6"/></body>
    <body pos="0.6 0 0.05" euler="70 10 0"><freejoint/><geom type="ellipsoid" size="0.1 0.07 0.12" condim="6"/></body>
    <body pos="-0.6 0 0.04" euler="85 5 0"><freejoint/><geom name="drum" type="cylinder" size="0.06 0.1"/></body>
  </worldbody>
  <contact>
    <pair geom1="floor" geom2="drum" condim="3" friction="0.9 0.3" solreffriction="0.05 1" solimp="0.5 0.9 0.1"/>
  </contact>
  <actuator>
    <adhesion body="crate" gain="20" ctrlrange="0 1"/>
  </actuator>
</mujoco>

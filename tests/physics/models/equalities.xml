<!-- Connect, weld, and couplings of joints and tendons, both straight and curved. -->
<mujoco>
  <option timestep="0.004"/>
  <default>
    <geom type="capsule" size="0.02" fromto="0 0 0 0.2 0 0" contype="0" conaffinity="0"/>
    <equality solimp="0.5 0.95 0.2"/>
  </default>
  <worldbody>
    <site name="post" pos="0.1 0.3 1.2"/>
    <body name="upper" pos="0 0 1">
      <joint name="a" axis="0 1 0"/><joint name="b" axis="0 0 1"/><geom/>
      <body name="lower" pos="0.2 0 0" euler="0 40 10">
        <joint name="c" axis="0 1 0" damping="0.02"/><joint name="d" type="slide" axis="1 0 0"/><geom/>
        <site name="tip" pos="0.2 0 0" euler="10 20 30"/>
      </body>
    </body>
    <body name="load" pos="0.4 0 0.9"><freejoint/><geom/><site name="hook" pos="-0.04 0.02 -0.02" euler="20 50 40"/></body>
    <body name="tail" pos="0.6 0.1 0.9" euler="30 0 0"><freejoint/><geom/></body>
  </worldbody>
  <tendon>
    <spatial name="cord"><site site="post"/><site site="tip"/></spatial>
    <fixed name="sum"><joint joint="a" coef="0.1"/><joint joint="c" coef="0.2"/></fixed>
  </tendon>
  <equality>
    <connect body1="load" body2="upper" anchor="0.05 0 0.1"/>
    <weld body1="tail" body2="load" anchor="0.1 0 0" torquescale="0.3"/>
    <weld site1="hook" site2="tip" solref="0.2 1"/>
    <joint joint1="b" joint2="a" polycoef="0.01 0.5 0 0 0"/>
    <joint joint1="d" joint2="c" polycoef="0 0.1 0.8 -2 3"/>
    <tendon tendon1="sum" tendon2="cord" polycoef="0 0.5 2 0 0" solref="0.1 1"/>
  </equality>
  <actuator><motor joint="a"/></actuator>
</mujoco>

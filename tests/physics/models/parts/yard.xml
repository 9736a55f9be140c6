<!-- Enough trees for islands, and enough pairs for the sweep: a row of rafts that lean on each other, one that an arm
     presses, two that are tied, and one alone. -->
<mujocoinclude>
  <default>
    <geom size="0.05"/>
  </default>
  <worldbody>
    <geom type="plane" size="9 9 1"/>
    <geom name="post" type="capsule" fromto="0.02 -0.14 0 0.02 -0.14 0.3" size="0.035"/>
    <body name="arm" pos="2 0 0.3">
      <joint name="lift" type="slide" axis="0 0 1" damping="2" range="-0.002 0.3" frictionloss="0.5"/>
      <geom/>
      <body pos="0 0 -0.05">
        <joint name="wrist" axis="0 1 0" damping="0.1"/>
        <geom type="capsule" fromto="0 0 0 0.07 0.05 -0.15" size="0.03"/>
      </body>
    </body>
    <replicate count="4" offset="0.2 0.01 0">
      <body name="raft" pos="0 0 0.035">
        <freejoint/>
        <geom pos="0.06 0.06 0"/>
        <geom pos="-0.06 0.06 0"/>
        <geom pos="0.06 -0.06 0"/>
        <geom pos="-0.06 -0.06 0"/>
      </body>
    </replicate>
    <body name="pressed" pos="2 0 0.035">
      <freejoint/>
      <geom pos="0.06 0.06 0"/>
      <geom pos="-0.06 0.06 0"/>
      <geom pos="0 -0.06 0" condim="4"/>
    </body>
    <body name="pendulum" pos="0 2 0.5">
      <joint name="swing" axis="1 0 0"/>
      <geom pos="0 0 -0.2"/>
      <site name="hook" pos="0 0 -0.2"/>
    </body>
    <body name="towed" pos="0 2.3 0.035">
      <joint type="slide" axis="0 1 0"/>
      <joint type="ball"/>
      <geom/>
      <geom pos="0.1 0 0"/>
      <site name="eye" pos="0 0 0.05"/>
    </body>
    <body name="alone" pos="-2 0 0.04">
      <joint type="slide" axis="0 0 1"/>
      <geom/>
    </body>
  </worldbody>
  <tendon>
    <spatial range="0 0.35" damping="1">
      <site site="hook"/>
      <site site="eye"/>
    </spatial>
    <fixed name="both" stiffness="3" damping="0.2">
      <joint joint="lift" coef="1"/>
      <joint joint="wrist" coef="0.3"/>
    </fixed>
  </tendon>
  <equality>
    <joint joint1="swing" joint2="wrist" polycoef="0 0.5 0 0 0"/>
  </equality>
  <actuator>
    <motor tendon="both" gear="3"/>
  </actuator>
</mujocoinclude>

<!-- A soft pad with taxels among several shapes, the volumes of sites, and sensors that report late. -->
<mujoco>
  <option timestep="0.002"/>
  <default>
    <geom solref="0.2 1"/>
    <default class="loose"><geom contype="0" conaffinity="0" mass="0.01"/></default>
  </default>
  <asset>
    <mesh name="plate" builtin="plate" params="3 4" scale="0.06 0.06 0.07"/>
    <mesh name="wedge" builtin="wedge" params="4 3 80 60 0.3" scale="0.09 0.09 0.09"/>
    <mesh name="gem" vertex="-0.2 -0.2 -0.15  0.25 -0.2 -0.13  0 0.3 -0.17  0 0 0.3  0.15 0.15 0.1"/>
  </asset>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <geom size="0.07" pos="0.1 0 0.03"/>
    <geom type="capsule" size="0.05 0.1" pos="0 0.09 0.03" euler="0 80 0"/>
    <geom type="cylinder" size="0.06 0.05" pos="0 -0.1 0.02"/>
    <geom type="box" size="0.06 0.08 0.05" pos="-0.11 0 0.02" euler="0 0 10"/>
    <site name="tent" type="mesh" mesh="gem" pos="0.01 0 0.1" euler="5 10 15"/>
    <site name="crate" type="box" size="0.2 0.1 0.15"/>
    <site name="shelf" type="box" size="0.2 0.2 0.02" pos="0.31 0.03 0.5" euler="3 5 0"/>
    <site name="lamp" type="mesh" mesh="gem" pos="0 0 1" euler="180 0 0"/>
    <site name="dome" size="0.2"/>
    <site name="tube" type="capsule" size="0.1 0.2" euler="0 70 0"/>
    <body name="pad" pos="0 0 0.06">
      <freejoint name="pad"/>
      <geom name="core" size="0.1" mass="1"/>
      <geom name="plate" class="loose" type="mesh" mesh="plate"/>
      <geom name="wedge" class="loose" type="mesh" mesh="wedge"/>
      <site name="skin" type="mesh" mesh="gem" pos="0.1 0 0"/>
      <body name="finger" pos="0 0 0.1">
        <joint name="knuckle" axis="0 1 0" damping="0.01" armature="0.01"/>
        <geom name="bone" class="loose" type="capsule" size="0.02" fromto="0 0 0 0.1 0.02 0.1"/>
        <geom name="nail" class="loose" type="box" size="0.03 0.02 0.01" pos="0.1 0 0.12" euler="10 20 30"/>
        <geom name="ring" class="loose" type="cylinder" size="0.04 0.01" pos="0.05 0 0.05" euler="15 40 0"/>
        <site name="tip" type="ellipsoid" size="0.02 0.03 0.04" pos="0.1 0.05 0.1" euler="20 30 0"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="knuckle"/></actuator>
  <sensor>
    <tactile geom="plate" mesh="plate"/> <tactile geom="wedge" mesh="wedge"/>
    <touch site="skin"/> <contact site="tent" data="found"/>
    <insidesite site="tent" objtype="xbody" objname="pad"/> <insidesite site="tent" objtype="site" objname="tip"/>
    <insidesite site="lamp" objtype="geom" objname="nail" enclosed="true"/>
    <insidesite site="dome" objtype="site" objname="skin" enclosed="true"/>
    <distance geom1="nail" site2="tent" cutoff="1"/> <distance geom1="nail" site2="shelf" cutoff="1"/>
    <insidesite site="crate" objtype="body" objname="finger" enclosed="true"/>
    <insidesite site="dome" objtype="geom" objname="ring" enclosed="true"/>
    <insidesite site="crate" objtype="site" objname="tip" enclosed="true"/>
    <insidesite site="tube" objtype="xbody" objname="pad" enclosed="true"/>
    <jointvel joint="knuckle" delay="0.002" nsample="2"/>
    <jointvel joint="knuckle" delay="0.003" nsample="4" interp="linear"/>
    <gyro site="tip" delay="0.0035" nsample="5" interp="cubic"/>
    <accelerometer site="tip" interval="0.005" nsample="1"/>
    <jointpos joint="knuckle" interval="0.004 -0.002" delay="0.005" nsample="3" interp="linear"/>
  </sensor>
</mujoco>

<mujoco>
  <!-- A limping tripod with one of each kind of sensor. It is tied to the world, and some of its parts are welded. -->
  <default>
    <joint damping="0.2" armature="0.01"/>
    <default class="scenery"><geom contype="0" conaffinity="0"/></default>
  </default>
  <asset>
    <mesh name="roof" vertex="-1 -1 0  1 -1 0.1  0 1 0.2  0 0 0.9"/>
    <hfield name="bank" nrow="3" ncol="3" size="0.8 0.8 0.2 0.05" elevation="0 1 2 1 3 0 2 0 1"/>
  </asset>
  <worldbody>
    <site name="ground" pos="0.1 0.2 0.3" euler="10 20 30"/>
    <geom name="floor" type="plane" size="0 0 1"/>
    <geom class="scenery" type="mesh" mesh="roof" pos="0 0 0.8"/>
    <geom class="scenery" type="hfield" hfield="bank" pos="1.1 0 0.3" euler="0 -80 0"/>
    <geom name="pillar" class="scenery" type="cylinder" size="0.3 1" pos="-0.8 0 0"/>
    <geom class="scenery" type="capsule" size="0.3 1" pos="0 0.8 0"/>
    <geom class="scenery" type="ellipsoid" size="0.6 0.2 0.5" pos="0 -0.8 0.2"/>
    <body name="post" mocap="true" pos="0.1 0.3 0.5"><site name="post" pos="0 0 0.1"/></body>
    <site name="yard" type="cylinder" size="0.5 0.5"/>
    <body name="sign" pos="2 2 0"><site name="sign"/></body>
    <body name="trunk" pos="0 0 0.145">
      <freejoint/>
      <geom name="trunk" size="0.05" mass="1.5"/>
      <geom size="0.03" pos="-0.1 0.1 -0.12" mass="0.1"/>
      <geom size="0.03" pos="-0.1 -0.1 -0.12" mass="0.1" condim="6" friction="0.8 0.02 0.01"/>
      <site name="imu" pos="0.02 0.01 0.03" euler="10 -20 50"/>
      <site name="up"/>
      <site name="ahead" zaxis="1 0.1 0.1"/>
      <site name="behind" zaxis="-1 0 0.1"/>
      <site name="left" zaxis="0 1 0.1"/>
      <site name="right" zaxis="0.1 -1 0.1"/>
      <camera name="eye" pos="0.05 0 0" euler="30 40 0"/>
      <body name="leg" pos="0.1 0 0">
        <joint name="hip" axis="0 1 0" range="-1 1" stiffness="2" actuatorfrcrange="-3 3"/>
        <geom type="capsule" size="0.01" fromto="0 0 0 0.02 0 -0.1" contype="0" conaffinity="0"/>
        <body name="foot" pos="0.02 0 -0.12">
          <geom name="foot" size="0.03" mass="0.2"/>
          <site name="ankle" pos="0 0 0.02" euler="5 20 30"/>
          <site name="sole" type="ellipsoid" size="0.04 0.04 0.02" pos="0 0 -0.03"/>
        </body>
      </body>
      <body name="neck" pos="0 0 0.06">
        <joint name="neck" type="ball" range="0 2" stiffness="0.5"/>
        <geom name="head" size="0.02" pos="0.02 0 0.05" mass="0.2" contype="0" conaffinity="0"/>
        <site name="collar" euler="0 30 0"/>
        <site name="nose" pos="0.04 0 0.05"/>
      </body>
    </body>
  </worldbody>
  <tendon>
    <spatial name="leash" range="0 0.3" stiffness="4" springlength="0.2" damping="0.5" frictionloss="0.2" solreflimit="0.3 1">
      <site site="post"/><site site="nose"/>
    </spatial>
  </tendon>
  <equality>
    <weld body1="neck" solref="0.4 1" torquescale="0.5"/>
    <connect body1="foot" anchor="0 0.02 0" solref="0.3 1"/>
  </equality>
  <actuator>
    <position name="hip" joint="hip" kp="2" kv="0.1" gear="1.5" ctrlrange="-1 1"/>
    <general name="reel" tendon="leash" dyntype="filter" dynprm="0.05" gear="2" ctrlrange="-1 1"/>
    <motor site="ankle" gear="0.5 0 0 0 0 0" ctrlrange="-1 1"/>
  </actuator>
  <sensor>
    <touch site="sole"/>
    <accelerometer name="felt" site="imu"/> <accelerometer site="imu" cutoff="3"/> <accelerometer site="sign"/>
    <velocimeter site="imu"/> <gyro name="gyro" site="imu"/> <magnetometer site="imu"/>
    <force site="ankle"/> <torque site="ankle"/> <force site="collar"/> <torque site="collar"/>
    <force site="ground"/> <torque site="ground"/>
    <rangefinder site="up" data="dist normal"/> <rangefinder site="ahead" data="dist point normal"/>
    <rangefinder site="behind" data="dist dir origin normal depth"/> <rangefinder site="left" data="point normal"/>
    <rangefinder site="right" data="dist normal"/> <rangefinder site="sign"/>
    <jointpos joint="hip"/> <jointvel joint="hip"/> <ballquat joint="neck"/> <ballangvel joint="neck"/>
    <tendonpos tendon="leash"/> <tendonvel tendon="leash"/>
    <actuatorpos actuator="hip"/> <actuatorvel actuator="reel"/> <actuatorfrc actuator="hip"/>
    <jointactuatorfrc joint="hip"/> <tendonactuatorfrc tendon="leash"/>
    <jointlimitpos joint="neck"/> <jointlimitvel joint="hip"/> <jointlimitfrc joint="hip"/> <jointlimitfrc joint="neck"/>
    <tendonlimitpos tendon="leash"/> <tendonlimitvel tendon="leash"/> <tendonlimitfrc tendon="leash"/>
    <framepos objtype="body" objname="neck" reftype="camera" refname="eye"/>
    <framequat objtype="site" objname="ankle" reftype="xbody" refname="neck"/>
    <framexaxis objtype="geom" objname="foot"/> <frameyaxis objtype="site" objname="imu"/>
    <framezaxis objtype="xbody" objname="leg" reftype="site" refname="collar"/>
    <framelinvel objtype="site" objname="nose" reftype="site" refname="ankle"/>
    <frameangvel objtype="xbody" objname="leg" reftype="site" refname="collar"/>
    <framelinacc objtype="body" objname="neck"/> <frameangacc objtype="site" objname="ankle"/>
    <subtreecom body="trunk"/> <subtreelinvel body="leg"/> <subtreeangmom body="trunk"/>
    <insidesite site="yard" objtype="site" objname="nose"/>
    <distance geom1="head" geom2="pillar" cutoff="2"/> <normal body1="foot" geom2="head" cutoff="1"/>
    <fromto geom1="head" geom2="floor" cutoff="1"/> <distance geom1="head" geom2="pillar" cutoff="0.1"/>
    <contact geom1="foot" geom2="floor" data="found force torque dist pos normal tangent linvel angvel"/>
    <contact subtree2="trunk" reduce="maxforce" num="4" data="found force torque"/>
    <contact site="yard" reduce="mindist" num="2" data="dist pos"/>
    <contact subtree1="trunk" reduce="netforce" data="found force torque pos normal tangent"/>
    <e_potential/> <e_kinetic/> <clock/>
  </sensor>
</mujoco>

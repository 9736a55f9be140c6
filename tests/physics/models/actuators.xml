<!-- Every transmission, activation dynamics and force limit, with gravity compensation. -->
<mujoco>
  <option timestep="0.004"/>
  <default>
    <geom type="capsule" size="0.03" fromto="0 0 0 0.2 0 0" contype="0" conaffinity="0"/>
    <joint armature="0.01"/>
  </default>
  <worldbody>
    <body pos="0 0 1" gravcomp="0.7">
      <joint name="base" type="free"/><geom/>
      <site name="back" pos="0 0.05 0.1" euler="0 70 10"/>
      <body pos="0.2 0 0" gravcomp="1">
        <joint name="hip" type="ball"/><geom/>
        <body pos="0.2 0 0" euler="10 30 0" gravcomp="1.2">
          <joint name="knee" axis="0 1 0" actuatorgravcomp="true" actuatorfrcrange="-0.6 0.6"/>
          <joint name="shin" type="slide" axis="1 0 0"/>
          <joint name="twist" axis="1 0 0" damping="0.01"/><geom/>
          <site name="foot" pos="0.2 0.02 0"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor jointinparent="base" gear="1 0 2 0.1 0.2 0"/>
    <position jointinparent="hip" gear="0.3 1 0" kp="2" kv="0.1"/>
    <position joint="shin" kp="40" dampratio="0.8" timeconst="0.03"/>
    <intvelocity joint="twist" kp="1" actrange="-0.3 0.3"/>
    <damper joint="twist" kv="0.05" ctrlrange="0 1"/>
    <velocity joint="knee" kv="0.4" forcerange="-0.2 0.2"/>
    <general joint="knee" dyntype="filter" dynprm="0.05" actearly="true" gaintype="affine" gainprm="0.3 0.2 -0.1"/>
    <motor site="foot" gear="1 0.5 0 0 0.1 0.2"/>
    <position site="foot" refsite="back" gear="0 1 1 0 0 0" kp="5" kv="0.5"/>
    <general cranksite="foot" slidersite="back" cranklength="0.8" biastype="affine" biasprm="0 -3 -0.4"/>
  </actuator>
</mujoco>

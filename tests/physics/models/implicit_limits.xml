<mujoco>
  <!-- What the implicit update leaves out: rows across branches, and actuators at a force limit. -->
  <default>
    <geom type="capsule" size="0.03" contype="0" conaffinity="0"/>
    <joint axis="0 1 0"/>
  </default>
  <worldbody>
    <site name="hook" pos="0 0 1.4"/>
    <body pos="0 0 1">
      <joint name="trunk" axis="1 0 0"/>
      <geom fromto="0 -0.2 0 0 0.2 0"/>
      <site name="middle" pos="0 0 -0.1"/>
      <body pos="0 0.2 0">
        <joint name="left" actuatorfrcrange="-0.3 0.3"/>
        <geom fromto="0 0 0 0.3 0 0"/>
        <site name="left" pos="0.3 0 0"/>
      </body>
      <body pos="0 -0.2 0">
        <joint name="right"/>
        <geom fromto="0 0 0 0.3 0 0"/>
        <site name="right" pos="0.3 0 0.05" euler="20 30 10"/>
      </body>
    </body>
  </worldbody>
  <tendon>
    <fixed name="across" damping="0.5"><joint joint="left" coef="1"/><joint joint="right" coef="0"/></fixed>
    <fixed name="along" damping="0.3" actuatorfrclimited="true" actuatorfrcrange="-0.5 0.5">
      <joint joint="trunk" coef="0.4"/><joint joint="left" coef="1"/>
    </fixed>
    <spatial name="bridge" damping="8"><site site="left"/><site site="right"/></spatial>
    <spatial name="taut" springlength="0 0.45" stiffness="60" damping="12"><site site="hook"/><site site="left"/></spatial>
    <spatial name="slack" springlength="0 0.9" stiffness="60" damping="12"><site site="hook"/><site site="right"/></spatial>
  </tendon>
  <actuator>
    <position joint="left" kp="0.5" kv="0.4"/>
    <position tendon="along" kp="0.8" kv="0.3"/>
    <position tendon="across" kp="1" dampratio="0.7"/>
    <damper joint="right" kv="2" ctrlrange="0 0.3"/>
    <position site="right" refsite="left" gear="1 0 1 0 0.3 0" kp="5" kv="4"/>
    <position site="right" refsite="middle" gear="0 0 1 0.2 0.3 0" kp="5" kv="4"/>
  </actuator>
</mujoco>

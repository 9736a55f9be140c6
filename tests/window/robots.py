"""Small models whose colours a test can find on the screen."""

ARM = """<mujoco model="Test arm">
  <option timestep="0.01" gravity="0 0 0"/>
  <default><joint axis="0 1 0" damping="0.4" armature="0.02"/><motor ctrlrange="-3 3"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body name="upper" pos="0 0 0.8">
      <joint name="shoulder"/>
      <geom type="capsule" fromto="0 0 0 0.35 0 0" size="0.05" mass="0.3" rgba="1 0.1 0.1 1"/>
      <body name="lower" pos="0.35 0 0">
        <joint name="elbow"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.04" mass="0.2" rgba="1 0.1 0.1 1"/>
        <site name="hand" pos="0 0 -0.3"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor name="shoulder" joint="shoulder"/><motor name="elbow" joint="elbow"/></actuator>
</mujoco>
"""
REACH = ("--goal", "reach", "--frame", "hand", "--target", 0.3, 0, 1.1, "--seconds", 1)

# Only the damper and a shove act along the rail, so an impulse J moves the carriage by J / RAIL_DAMPING for
# good, whatever the motors do.
RAIL_DAMPING = 10  # N s/m
ARM_ON_A_RAIL = ARM.replace(
    '<body name="upper" pos="0 0 0.8">',
    f"""<body name="carriage" pos="0 0 0.8">
      <joint type="slide" axis="1 0 0" range="-1 1" damping="{RAIL_DAMPING}"/>
      <geom size="0.1" mass="1"/>
      <body name="upper">""",
).replace("</worldbody>", "</body></worldbody>")

PUSHER = """<mujoco model="Pusher">
  <option timestep="0.01"/>
  <default><joint damping="5"/><motor ctrlrange="-5 5"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body name="finger" pos="0 0 0.06">
      <joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
      <geom size="0.04" mass="0.5"/>
    </body>
    <body name="near" pos="0.3 0 0.05"><freejoint/><geom type="box" size=".05 .05 .05" mass="0.2"/></body>
    <body name="far" pos="-0.5 0.4 0.05"><freejoint/><geom type="box" size=".05 .05 .05" mass="0.2"/></body>
  </worldbody>
  <actuator><motor name="x" joint="x"/><motor name="y" joint="y"/></actuator>
</mujoco>
"""

# Nothing drives it, so it has no task. Each asset has a hue of its own.
STILL_LIFE = """<mujoco model="Still life">
  <asset>
    <texture name="checks" type="2d" builtin="checker" width="16" height="16" rgb1="0 1 0" rgb2="0 0 1"/>
    <material name="checks" texture="checks"/>
    <mesh name="spike" vertex="-.2 -.2 0  .2 -.2 0  0 .2 0  0 0 .5"/>
    <hfield name="hill" nrow="3" ncol="3" size=".25 .25 .3 .02" elevation="0 0 0  0 1 0  0 0 0"/>
  </asset>
  <worldbody>
    <geom type="box" size=".2 .2 .2" pos="0 0 .2" material="checks"/>
    <geom type="mesh" mesh="spike" pos="-.6 0 0" rgba="1 0 0 1"/>
    <geom type="hfield" hfield="hill" pos=".6 0 .02" rgba="1 1 0 1"/>
  </worldbody>
</mujoco>
"""

# Its actuator's gain grows with speed, so the worlds that push hardest blow up.
RUNAWAY = """<mujoco><option timestep="0.01"/><worldbody><body pos="0 0 1">
  <joint name="slide" type="slide" axis="1 0 0" damping="200"/><geom size="0.1" mass="1"/>
</body></worldbody><actuator>
  <general joint="slide" ctrlrange="-1 1" gaintype="affine" gainprm="1 0 2000"/>
</actuator></mujoco>"""

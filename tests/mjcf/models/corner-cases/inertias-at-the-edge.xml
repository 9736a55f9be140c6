<mujoco model="inertias-at-the-edge">
  <!-- A frame moves an inertial, and the axes of a tiny one are found as exactly as those of a large one.
       The rounding of a mesh's vertices does not turn its axes. -->
  <compiler boundinertia="1e-16" balanceinertia="true"/>
  <asset>
    <mesh name="grain" vertex="0 0 0 1 0 0 0.3 2 0 0.2 0.5 3" scale="0.001 0.001 0.001"/>
    <mesh name="almost-square" refquat="1 0 0 0.0002" scale="1 1.0001 3"
          vertex="-1 -1 -1  1 -1 -1  -1 1 -1  1 1 -1  -1 -1 1  1 -1 1  -1 1 1  1 1 1"/>
  </asset>
  <worldbody>
    <body name="framed">
      <frame pos="1 0 0" euler="0 0 30">
        <inertial pos="0 1 0" mass="1" diaginertia="1 2 2.5"/>
      </frame>
    </body>
    <body name="grain">
      <geom type="mesh" mesh="grain"/>
    </body>
    <body name="post">
      <geom type="box" mesh="almost-square"/>
    </body>
    <body name="rod">
      <inertial pos="0 0 0" mass="1" fullinertia="1 1 0 0 0 0"/>
    </body>
  </worldbody>
</mujoco>

<mujoco model="what-fusing-spares">
  <!-- Neither fusestatic nor discardvisual may change a force. Free bodies are aligned after they are fused. -->
  <compiler fusestatic="true" discardvisual="true" alignfree="true"/>
  <default>
    <geom size="0.1" pos="0.1 0.2 0"/>
  </default>
  <worldbody>
    <body name="stand" gravcomp="1">
      <geom/>
    </body>
    <body name="arm" pos="0 0 1">
      <joint axis="0 1 0"/>
      <geom/>
      <geom name="fin" contype="0" conaffinity="0" fluidshape="ellipsoid"/>
      <geom name="paint" contype="0" conaffinity="0"/>
      <body name="weightless-link" gravcomp="1">
        <body name="balloon" gravcomp="1">
          <geom/>
        </body>
        <body name="weight" pos="0.3 0 0">
          <geom/>
        </body>
      </body>
      <body name="tool" fuse="false">
        <geom/>
      </body>
    </body>
    <body name="dumbbell" pos="0 0 2">
      <freejoint/>
      <geom type="box" size="0.1 0.2 0.3"/>
      <body pos="0.5 0 0.1">
        <geom/>
      </body>
    </body>
  </worldbody>
</mujoco>

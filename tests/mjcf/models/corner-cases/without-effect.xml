<mujoco model="without-effect">
  <!-- None of these changes the physics, so none may cost the user the model. -->
  <compiler savecompiled="false" savecanonical="false" passthrough="textures"/>
  <option>
    <flag speculative="disable" primalnoslip="disable" ipc="disable"/>
  </option>
  <extension>
    <plugin plugin="mujoco.sensor.touch_grid"/>
  </extension>
  <default>
    <texture type="2d" builtin="flat" width="2" height="2"/>
  </default>
  <asset>
    <texture name="plain" embed="true"/>
    <mesh name="zone" vertex="0 0 0 1 0 0 0 2 0 0 0 3"/>
  </asset>
  <worldbody>
    <site name="hook" pos="0 0 1"/>
    <frame scale="1" massscale="1" scaling="geometry">
      <body>
        <joint springyield="0"/>
        <geom size="0.1" castshadow="false" solmix="1"/>
        <site name="pad" pos="0.1 0 0"/>
        <site type="mesh" mesh="zone"/>
      </body>
    </frame>
  </worldbody>
  <tendon>
    <spatial tensionref="first">
      <site site="hook"/>
      <site site="pad"/>
    </spatial>
  </tendon>
  <sensor>
    <plugin plugin="mujoco.sensor.touch_grid" objtype="site" objname="pad">
      <config key="size" value="2 2"/>
      <config key="fov" value="45 45"/>
      <config key="gamma" value="0"/>
      <config key="nchannel" value="1"/>
    </plugin>
    <distance site1="hook" site2="pad"/>
  </sensor>
  <custom>
    <text name="note"><![CDATA[a < b]]></text>
  </custom>
</mujoco>

<mujoco model="shortcut-defaults">
  <!-- A shortcut takes its gains from the nearest default of its own kind, or a general one of its gain type. -->
  <default>
    <position kp="5" kv="0.2" timeconst="0.1" gear="2"/>
    <default class="speed">
      <velocity kv="0.3"/>
    </default>
    <default class="raw">
      <general gainprm="4 3 2" biasprm="1 2 -0.3" dyntype="filter" dynprm="0.2" actearly="true" input="vel"/>
      <default class="brake">
        <general gaintype="affine" gainprm="0 0 -0.4" ctrlrange="0 1"/>
      </default>
    </default>
    <default class="inheriting">
      <position inheritrange="0.8"/>
    </default>
    <default class="strong">
      <muscle force="7" lmin="0.6" vmax="2" timeconst="0.02 0.05"/>
    </default>
    <default class="ranged">
      <position ctrlrange="-1 1"/>
    </default>
  </default>
  <worldbody>
    <body>
      <joint name="j" axis="0 1 0" range="-20 60"/>
      <geom size="0.2" pos="0.3 0 0"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="j"/>
    <general joint="j"/>
    <intvelocity joint="j" inheritrange="1"/>
    <position joint="j" class="speed"/>
    <velocity joint="j" class="speed"/>
    <position joint="j" class="raw"/>
    <cylinder joint="j" class="raw"/>
    <damper joint="j" class="brake"/>
    <velocity joint="j" class="brake"/>
    <position joint="j" class="inheriting"/>
    <position joint="j" class="inheriting" ctrlrange="0 0.5"/>
    <position joint="j" class="ranged" inheritrange="1"/>
    <general joint="j" class="ranged" inheritrange="0.5"/>
    <muscle joint="j" class="strong" lengthrange="0 1" lmin="-1" range="-1 1.2" timeconst="-1 0.03"/>
  </actuator>
</mujoco>

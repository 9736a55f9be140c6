<!-- What pid and dcmotor take from their classes, and the places of their controls and states in a keyframe. -->
<mujoco>
  <default>
    <default class="motor">
      <dcmotor motorconst="2 8" resistance="3" inductance="0.3" saturation="0 2 5" thermal="1 2 0 0.1 20 25"
               input="pos vel" controller="1 2 3 4 5 6" damping="0.01"/>
    </default>
    <default class="servo">
      <pid kp="3" kv="2" ki="4" imax="5" slewmax="6" input="pos ff" posrange="-1 1" ffrange="-2 2"/>
    </default>
    <default class="damped"><position damping="0.01" delay="0.01" nsample="5" interp="linear"/></default>
    <default class="bare"><dcmotor motorconst="2" resistance="3" saturation="4" input="ff"/></default>
    <default class="free"><general actlimited="false"/></default>
  </default>
  <worldbody><body><joint name="j" range="-50 60"/><geom size="0.1"/></body></worldbody>
  <actuator>
    <dcmotor class="motor" joint="j" motorconst="1" resistance="1"/>
    <dcmotor class="motor" joint="j" nominal="12 3 40" saturation="0"/>
    <dcmotor class="motor" joint="j" inductance="0" thermal="0 3 9" saturation="0 1"/>
    <general class="motor" joint="j"/>
    <motor class="bare" joint="j"/>
    <pid class="servo" joint="j" ki="0" inheritrange="0.5"/>
    <pid class="servo" joint="j" dampratio="1" ctrlrange="-5 5"/>
    <dcmotor class="servo" joint="j" motorconst="2" resistance="3"/>
    <dcmotor joint="j" motorconst="0" resistance="1" input="none" lugre="10 1 1 2 0.5"/>
    <dcmotor class="damped" joint="j" nominal="12 3 40"/>
    <general class="damped" joint="j" gaintype="pid" gainprm="0"/>
    <intvelocity class="free" joint="j" actrange="-1 1"/>
  </actuator>
  <keyframe><key ctrl="1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18" act="1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20"/></keyframe>
</mujoco>

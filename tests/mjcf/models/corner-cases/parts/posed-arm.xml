<mujoco model="posed-arm">
  <worldbody>
    <body name="arm">
      <joint name="shoulder" axis="0 1 0" ref="10"/>
      <geom type="capsule" size="0.02" fromto="0 0 0 0.3 0 0"/>
    </body>
  </worldbody>
  <actuator>
    <intvelocity name="drive" joint="shoulder"/>
  </actuator>
  <keyframe>
    <key name="raised" qpos="-0.5" qvel="1" act="0.2" ctrl="0.3"/>
  </keyframe>
</mujoco>

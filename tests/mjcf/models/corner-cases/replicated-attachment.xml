<mujoco model="replicated-attachment">
  <!-- An attached model's keyframe sets the first replica only. -->
  <asset>
    <model file="parts/posed-arm.xml"/>
  </asset>
  <worldbody>
    <replicate count="3" offset="0 1 0">
      <attach model="posed-arm" body="arm" prefix="a"/>
    </replicate>
  </worldbody>
</mujoco>

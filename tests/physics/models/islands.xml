<mujoco>
  <include file="parts/yard.xml"/>
</mujoco>

<mujoco>
  <include file="parts/senses.xml"/>
</mujoco>

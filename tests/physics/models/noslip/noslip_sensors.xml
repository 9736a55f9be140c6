<mujoco>
  <option cone="elliptic" noslip_iterations="5"/>
  <include file="../parts/senses.xml"/>
</mujoco>

<mujoco>
  <option timestep="0.004" cone="elliptic"/>
  <include file="parts/magnets.xml"/>
</mujoco>

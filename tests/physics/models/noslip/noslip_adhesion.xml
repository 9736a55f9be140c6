<mujoco>
  <option timestep="0.004" noslip_iterations="5"/>
  <include file="../parts/magnets.xml"/>
</mujoco>

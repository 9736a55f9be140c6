<!-- Noslip under the elliptic cone: contacts that stick and slip, beside dry friction, a limit and a coupling. -->
<mujoco>
  <option timestep="0.004" cone="elliptic" noslip_iterations="5"/>
  <include file="../parts/rollers.xml"/>
  <include file="../parts/stiff_arm.xml"/>
</mujoco>

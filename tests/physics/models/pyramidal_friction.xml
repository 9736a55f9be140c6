<!-- Torsional and rolling friction under the pyramidal cone, on the shapes whose contacts have closed forms. -->
<mujoco>
  <option timestep="0.004" cone="pyramidal" impratio="3"/>
  <include file="parts/rollers.xml"/>
</mujoco>

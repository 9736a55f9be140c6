<!-- Torsional and rolling friction under the elliptic cone, on the shapes whose contacts have closed forms. -->
<mujoco>
  <option timestep="0.004" cone="elliptic" impratio="3"/>
  <include file="parts/rollers.xml"/>
</mujoco>

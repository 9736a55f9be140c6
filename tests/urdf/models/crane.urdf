<?xml version="1.0"?>
<robot name="crane">
  <material name="yellow"><color rgba="1 0.75 0 1"/></material>

  <link name="foot">
    <inertial><mass value="4"/><inertia ixx="0.03" iyy="0.03" izz="0.04" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><cylinder radius="0.15" length="0.1"/></geometry></collision>
  </link>

  <joint name="slew" type="revolute">
    <parent link="foot"/> <child link="mast"/> <origin xyz="0 0 0.04"/> <axis xyz="0 0 2"/>
    <limit lower="-2" upper="2" effort="30" velocity="2"/> <dynamics damping="0.5" friction="0.1"/>
  </joint>
  <link name="mast">
    <inertial>
      <origin xyz="0 0 0.25" rpy="0 0 1.5707963267948966"/> <mass value="2"/>
      <inertia ixx="0.05" iyy="0.04" izz="0.02" ixy="0.004" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.25"/><geometry><box size="0.08 0.06 0.5"/></geometry><material name="yellow"/></visual>
    <collision><origin xyz="0 0 0.25"/><geometry><box size="0.08 0.06 0.5"/></geometry></collision>
  </link>

  <joint name="luff" type="revolute">
    <parent link="mast"/> <child link="boom"/> <origin xyz="0 0 0.5" rpy="1.5707963267948966 0 1.5707963267948966"/>
    <axis xyz="0 0 1"/> <limit lower="0.25" upper="1.25" effort="20" velocity="2"/>
  </joint>
  <link name="boom">
    <inertial>
      <origin xyz="0.2 0 0"/> <mass value="1"/> <inertia ixx="0.001" iyy="0.014" izz="0.014" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0.2 0 0"/><geometry><box size="0.4 0.04 0.04"/></geometry></collision>
  </link>

  <joint name="tip" type="fixed"><parent link="boom"/><child link="tip"/><origin xyz="0.4 0 0"/></joint>
  <link name="tip"/>

  <joint name="drum" type="continuous">
    <parent link="mast"/> <child link="drum"/> <origin xyz="0 -0.1 0.3"/> <limit effort="0.5" velocity="9"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="drum">
    <inertial><mass value="0.5"/><inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><sphere radius="0.04"/></geometry></collision>
  </link>

  <joint name="ballast" type="prismatic">
    <parent link="mast"/> <child link="ballast"/> <origin xyz="0.1 0 0.2"/> <axis xyz="0 0 1"/>
    <limit lower="0" upper="0.01" effort="10" velocity="1"/> <mimic joint="luff" multiplier="0.1" offset="0.02"/>
  </joint>
  <link name="ballast">
    <inertial><mass value="0.5"/><inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="meshes/wedge.dae"/></geometry></visual>
    <collision><geometry><mesh filename="meshes/wedge.dae" scale="1 -1 2"/></geometry></collision>
  </link>
</robot>

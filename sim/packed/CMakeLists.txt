kinegraph_host_code(kinegraph_packed
  device_model.cpp pack_clumps.cpp pack_coordinates.cpp pack_islands.cpp pack_pairs.cpp pack_parameters.cpp pack_tree.cpp
  packing.cpp parameter_fault.cpp precision.cpp shape_assets.cpp support_map.cpp)

kinegraph_host_code(kinegraph_model
  device_model.cpp mass_part.cpp mocap.cpp pack_candidates.cpp pack_coordinates.cpp pack_tree.cpp precision.cpp)

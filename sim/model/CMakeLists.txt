target_sources(kinegraph_sim PRIVATE device_model.cpp pack_candidates.cpp pack_coordinates.cpp pack_tree.cpp)

kinegraph_host_code(kinegraph_model mass_part.cpp mocap.cpp)
